"""First schema"""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "idempotency_keys",
        sa.Column("tree_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("key", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("request_hash", sa.Text(), nullable=False),
        sa.Column("status", sa.Integer(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("tree_key", "key", name=op.f("pk_idempotency_keys")),
    )
    op.create_index("idempotency_keys_by_age", "idempotency_keys", ["created_at"], unique=False)
    op.create_table(
        "journal",
        sa.Column("tree_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("version", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("changes", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("tree_key", "version", name=op.f("pk_journal")),
    )
    op.create_table(
        "tokens",
        sa.Column("token_id", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("secret_hash", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("tree_id", sa.Text(), nullable=True),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("revoked_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("token_id", name=op.f("pk_tokens")),
        sa.UniqueConstraint("secret_hash", name=op.f("uq_tokens_secret_hash")),
    )
    op.create_table(
        "trees",
        sa.Column("tree_key", sa.Integer(), nullable=False),
        sa.Column("tree_id", sa.Text(), nullable=True),
        sa.Column("fingerprint", sa.Text(), nullable=True),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("n_task_evals", sa.BigInteger(), nullable=False),
        sa.Column("imported_evals", sa.BigInteger(), nullable=False),
        sa.Column("cost", sa.Double(), nullable=False),
        sa.Column("decisions", sa.Integer(), nullable=False),
        sa.Column("round", sa.Integer(), nullable=False),
        sa.Column("events", sa.Integer(), nullable=False),
        sa.Column("checkpoints", sa.Integer(), nullable=False),
        sa.Column("checkpoint_mark", sa.BigInteger(), nullable=False),
        sa.Column("last_expansion_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("pause_reason", sa.Text(), nullable=True),
        sa.Column("outage", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("tree_key", name=op.f("pk_trees")),
        sa.UniqueConstraint("tree_id", name=op.f("uq_trees_tree_id")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "assignments",
        sa.Column("tree_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("assignment_id", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("node", sa.Integer(), nullable=False),
        sa.Column("task_number", sa.Integer(), nullable=False),
        sa.Column("seat", sa.Integer(), nullable=False),
        sa.Column("epochs", sa.JSON(), nullable=True),
        sa.Column("probe", sa.Boolean(), nullable=False),
        sa.Column("worker_id", sa.Text(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("leased_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("lease_seconds", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("artifact", sa.Text(), nullable=True),
        sa.Column("closed_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("answer", sa.JSON(), nullable=True),
        sa.Column("failure", sa.Text(), nullable=True),
        sa.Column("cost", sa.Double(), nullable=True),
        sa.Column("metadata", sa.JSON(), nullable=True),
        sa.CheckConstraint("(status = 'open') = (closed_at IS NULL)", name=op.f("ck_assignments_open_until_closed")),
        sa.ForeignKeyConstraint(["tree_key"], ["trees.tree_key"], name=op.f("fk_assignments_trees")),
        sa.PrimaryKeyConstraint("tree_key", "number", name=op.f("pk_assignments")),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "failed_assignments",
        "assignments",
        ["tree_key", "number"],
        unique=False,
        sqlite_where=sa.text("status = 'failed'"),
        postgresql_where=sa.text("status = 'failed'"),
    )
    op.create_index(
        "one_open_lease_a_seat",
        "assignments",
        ["tree_key", "node", "task_number", "seat"],
        unique=True,
        sqlite_where=sa.text("status = 'open'"),
        postgresql_where=sa.text("status = 'open'"),
    )
    op.create_table(
        "events",
        sa.Column("tree_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("detail", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["tree_key"], ["trees.tree_key"], name=op.f("fk_events_trees")),
        sa.PrimaryKeyConstraint("tree_key", "number", name=op.f("pk_events")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "failure_runs",
        sa.Column("tree_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("worker_id", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("failed_probe", sa.Boolean(), nullable=False),
        sa.Column("streak", sa.Integer(), nullable=False),
        sa.Column("streak_nodes", sa.JSON(), nullable=False),
        sa.Column("streak_probe", sa.Boolean(), nullable=False),
        sa.Column("last_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("benched_until", sa.DateTime(timezone=True), nullable=True),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["tree_key"], ["trees.tree_key"], name=op.f("fk_failure_runs_trees")),
        sa.PrimaryKeyConstraint("tree_key", "kind", "worker_id", name=op.f("pk_failure_runs")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "nodes",
        sa.Column("tree_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("node_id", sa.Text(), nullable=False),
        sa.Column("parent", sa.Integer(), nullable=True),
        sa.Column("commit_id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.Column("seen_tasks", sa.JSON(), nullable=True),
        sa.Column("n_task_evals", sa.BigInteger(), nullable=False),
        sa.Column("assignment", sa.Integer(), nullable=True),
        sa.Column("worker_id", sa.Text(), nullable=True),
        sa.Column("cost", sa.Double(), nullable=True),
        sa.Column("metadata", sa.JSON(), nullable=True),
        sa.CheckConstraint("parent < number", name=op.f("ck_nodes_parent_first")),
        sa.ForeignKeyConstraint(
            ["tree_key", "parent"], ["nodes.tree_key", "nodes.number"], name=op.f("fk_nodes_nodes")
        ),
        sa.ForeignKeyConstraint(["tree_key"], ["trees.tree_key"], name=op.f("fk_nodes_trees")),
        sa.PrimaryKeyConstraint("tree_key", "number", name=op.f("pk_nodes")),
        sa.UniqueConstraint("tree_key", "node_id", name=op.f("uq_nodes_tree_key_node_id")),
        sqlite_with_rowid=False,
    )
    op.create_index("nodes_by_parent", "nodes", ["tree_key", "parent"], unique=False)
    op.create_index(
        "one_child_a_lease",
        "nodes",
        ["tree_key", "assignment"],
        unique=True,
        sqlite_where=sa.text("assignment IS NOT NULL"),
        postgresql_where=sa.text("assignment IS NOT NULL"),
    )
    op.create_table(
        "setbacks",
        sa.Column("tree_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("node", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("task_number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("proof_from", sa.Integer(), nullable=True),
        sa.Column("worker_id", sa.Text(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["tree_key"], ["trees.tree_key"], name=op.f("fk_setbacks_trees")),
        sa.PrimaryKeyConstraint("tree_key", "node", "task_number", name=op.f("pk_setbacks")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "settings",
        sa.Column("tree_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("config", sa.JSON(), nullable=False),
        sa.Column("roles", sa.JSON(), nullable=False),
        sa.Column("declares_roles", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("metadata", sa.JSON(), nullable=True),
        sa.Column("next_tasks", sa.JSON(), nullable=False),
        sa.Column("rescore_order", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["tree_key"], ["trees.tree_key"], name=op.f("fk_settings_trees")),
        sa.PrimaryKeyConstraint("tree_key", name=op.f("pk_settings")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tasks",
        sa.Column("tree_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=True),
        sa.Column("disabled", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["tree_key"], ["trees.tree_key"], name=op.f("fk_tasks_trees")),
        sa.PrimaryKeyConstraint("tree_key", "number", name=op.f("pk_tasks")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "epochs",
        sa.Column("tree_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("slot", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("epoch", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("node", sa.Integer(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("began_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("n_task_evals", sa.BigInteger(), nullable=False),
        sa.Column("n_records", sa.Integer(), nullable=False),
        sa.Column("displaced", sa.Integer(), nullable=True),
        sa.Column("contenders", sa.JSON(), nullable=False),
        sa.Column("records_erased", sa.Integer(), nullable=False),
        sa.Column("rank_correlation", sa.Double(), nullable=True),
        sa.Column("voided_evidence", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["tree_key", "node"], ["nodes.tree_key", "nodes.number"], name=op.f("fk_epochs_nodes")),
        sa.ForeignKeyConstraint(["tree_key"], ["trees.tree_key"], name=op.f("fk_epochs_trees")),
        sa.PrimaryKeyConstraint("tree_key", "slot", "epoch", name=op.f("pk_epochs")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "evaluations",
        sa.Column("tree_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("node", sa.Integer(), nullable=False),
        sa.Column("task_number", sa.Integer(), nullable=False),
        sa.Column("utility", sa.Double(), nullable=False),
        sa.Column("flags", sa.Integer(), nullable=False),
        sa.Column(
            "status",
            sa.Text(),
            sa.Computed(
                "CASE WHEN flags & 1 <> 0 THEN 'voided' WHEN flags & 48 <> 0 THEN 'recorded' "
                "WHEN flags & 2 <> 0 THEN 'stale' WHEN flags & 4 <> 0 THEN 'superseded' "
                "WHEN flags & 8 <> 0 THEN 'erased' ELSE 'counted' END",
                persisted=True,
            ),
            nullable=True,
        ),
        sa.Column("node_id", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=True),
        sa.Column("task", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("assignment", sa.Integer(), nullable=True),
        sa.Column("worker_id", sa.Text(), nullable=True),
        sa.Column("epochs", sa.JSON(), nullable=True),
        sa.Column("artifact", sa.Text(), nullable=True),
        sa.Column("cost", sa.Double(), nullable=True),
        sa.Column("erased_by", sa.JSON(), nullable=True),
        sa.Column("erased_after", sa.Integer(), nullable=True),
        sa.Column("metadata", sa.JSON(), nullable=True),
        sa.CheckConstraint("utility >= 0 AND utility <= 1", name=op.f("ck_evaluations_utility_in_range")),
        sa.ForeignKeyConstraint(
            ["tree_key", "node"], ["nodes.tree_key", "nodes.number"], name=op.f("fk_evaluations_nodes")
        ),
        sa.PrimaryKeyConstraint("tree_key", "number", name=op.f("pk_evaluations")),
        sqlite_with_rowid=False,
    )
    op.create_index("evaluations_by_node", "evaluations", ["tree_key", "node", "number"], unique=False)
    op.create_index(
        "one_result_a_lease",
        "evaluations",
        ["tree_key", "assignment"],
        unique=True,
        sqlite_where=sa.text("assignment IS NOT NULL"),
        postgresql_where=sa.text("assignment IS NOT NULL"),
    )
