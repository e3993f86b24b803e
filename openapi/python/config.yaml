package_name_override: cladist_api
literal_enums: true  # so that "hgm_paper" is a preset, with no enum class to import
