import enum

class Protocol:
    min_reader_version: int
    min_writer_version: int
    reader_features: list[str] | None
    writer_features: list[str] | None

class Metadata:
    id: str
    name: str | None
    description: str | None
    schema_json: str
    partition_columns: list[str]
    configuration: dict[str, str]
    created_time: int | None

class HistoryEntry:
    version: int
    timestamp_millis: int
    commit_info: str

class WriteResult:
    version: int

class Dialect(enum.Enum):
    SPARK = 0
    DELTALAKE = 1

class SchemaMode(enum.Enum):
    KEEP = 0
    MERGE = 1
    OVERWRITE = 2

class Settings:
    threads: int
    memory_limit: int
    storage: dict[str, str]

class Condition:
    def __init__(self, sql: str, dialect: Dialect, /) -> None: ...

class AppTransaction:
    def __init__(self, app_id: str, version: int, last_updated: int | None, /) -> None: ...

class ParquetOptions:
    codec: str | None
    compression_level: int | None
    row_group_rows: int
    page_rows: int
    page_bytes: int
    dictionary_bytes: int

class CommitOptions:
    transactions: list[AppTransaction]
    user_metadata: dict[str, str]
    max_retries: int | None
    checkpoint: bool
    clean_up_log: bool | None

class WriteOptions:
    def __init__(self, mode: str, /) -> None: ...
    schema_mode: SchemaMode
    partition_by: list[str] | None
    replace_where: str | None
    dialect: Dialect
    dynamic_partition_overwrite: bool
    truncate_timestamps: bool
    map_awkward_names: bool
    name: str | None
    description: str | None
    properties: dict[str, str]
    target_file_size: int | None
    parquet: ParquetOptions
    commit: CommitOptions

class ConvertOptions:
    def __init__(
        self, partitions: str | None, bare_folders: bool, statistics: bool, table: WriteOptions, /
    ) -> None: ...

class When(enum.Enum):
    MATCHED = 0
    NOT_MATCHED = 1
    NOT_MATCHED_BY_SOURCE = 2

class Action(enum.Enum):
    UPDATE = 0
    DELETE = 1
    INSERT = 2

class MergeClause:
    def __init__(
        self,
        when: When,
        action: Action,
        condition: str,
        assignments: list[tuple[str, str]] | None,
        excepted: list[str],
        /,
    ) -> None: ...

class Merge:
    def __init__(
        self, on: str, source: str, target: str, clauses: list[MergeClause], /
    ) -> None: ...

class FeedRange:
    def __init__(
        self,
        first: int | None,
        last: int | None,
        since: str | None,
        until: str | None,
        later: bool,
        /,
    ) -> None: ...

class ChangeResult:
    version: int
    source_rows: int
    rows_inserted: int
    rows_updated: int
    rows_deleted: int
    rows_copied: int
    files_scanned: int
    files_skipped: int
    files_added: int
    files_removed: int
    scan_millis: int
    total_millis: int

class Alteration:
    name: str | None
    description: str | None
    new_columns: str
    properties: dict[str, str]
    constraints: dict[str, str]
    dropped_constraints: list[str]
    nullable_columns: list[str]
    column_metadata: dict[str, dict[str, str]]

class OptimizeOptions:
    def __init__(self, where: str, z_order: list[str], /) -> None: ...

class OptimizeResult:
    version: int
    files_considered: int
    partitions: int
    removed_sizes: list[int]
    added_sizes: list[int]

class VacuumOptions:
    def __init__(
        self, hours: float | None, shorter: bool, dry_run: bool, lite: bool, kept: list[int], /
    ) -> None: ...

class RestoreResult:
    version: int
    files_removed: int
    files_restored: int

class Verification:
    problems: list[str]
    readable_versions: list[tuple[int, int]]
    files_checked: int

class AddFile:
    def __init__(
        self,
        path: str,
        partition: list[tuple[str, str | None]],
        size: int,
        modified: int,
        data_change: bool,
        stats: str | None,
        /,
    ) -> None: ...

class FileChange:
    def __init__(
        self, schema: str, added: list[AddFile], removed: list[tuple[str, bool]], /
    ) -> None: ...

class Stream:
    @staticmethod
    def from_capsule(stream: object, /) -> Stream: ...
    def export_stream(self) -> object: ...
    def export_schema(self) -> object: ...
    def is_consumed(self) -> bool: ...
    def next(self) -> Stream | None: ...
    def buffer(self) -> None: ...
    def preview(self, max_rows: int, max_width: int, /) -> tuple[list[list[str]], bool]: ...
    def draw(self, max_rows: int, max_width: int, /) -> str: ...

class Table:
    @staticmethod
    def open(location: str, version: int | None, settings: Settings, /) -> Table: ...
    @staticmethod
    def exists(location: str, settings: Settings, /) -> bool: ...
    def at_version(self, version: int | None, /) -> Table: ...
    def at_time(self, time: str, allow_later: bool, /) -> Table: ...
    def location(self) -> str: ...
    def address(self) -> str: ...
    def version(self) -> int: ...
    def metadata(self) -> Metadata: ...
    def protocol(self) -> Protocol: ...
    def settings(self) -> Settings: ...
    def scan(self, columns: list[str] | None, where: Condition, views: bool, /) -> Stream: ...
    def count(self) -> int: ...
    def history(self, limit: int | None, /) -> list[HistoryEntry]: ...
    def file_paths(self, where: Condition, /) -> list[str]: ...
    def partitions(self, where: Condition, /) -> list[list[tuple[str, str | None]]]: ...
    def file_statistics(self, where: Condition, /) -> Stream: ...
    def deletion_vectors(self) -> Stream: ...
    def transaction_version(self, app_id: str, /) -> int | None: ...
    def delete_rows(self, where: str, options: WriteOptions, /) -> ChangeResult: ...
    def update(
        self, assignments: list[tuple[str, str]], where: str, options: WriteOptions, /
    ) -> ChangeResult: ...
    def merge(self, source: Stream, merge: Merge, options: WriteOptions, /) -> ChangeResult: ...
    def changes(
        self, range: FeedRange, columns: list[str] | None, where: Condition, /
    ) -> Stream: ...
    def wait_for(self, version: int, seconds: float, /) -> bool: ...
    def alter(self, alteration: Alteration, options: WriteOptions, /) -> int: ...
    def optimize(self, request: OptimizeOptions, options: WriteOptions, /) -> OptimizeResult: ...
    def vacuum(self, request: VacuumOptions, options: WriteOptions, /) -> list[str]: ...
    def restore(self, earlier: Table, skip: bool, options: WriteOptions, /) -> RestoreResult: ...
    def repair(self, dry_run: bool, options: WriteOptions, /) -> list[str]: ...
    def generate_manifest(self) -> None: ...
    def compact_log(self, first: int, last: int, /) -> None: ...
    def commit_files(self, change: FileChange, options: WriteOptions, /) -> WriteResult: ...
    def create_checkpoint(self) -> None: ...
    def clean_up_log(self) -> None: ...
    def write(self, data: Stream, options: WriteOptions, /) -> WriteResult: ...

class Connection:
    def __init__(self, warehouse: str, settings: Settings, dialect: Dialect, /) -> None: ...
    def warehouse(self) -> str: ...
    def table(self, table: str, version: int | None, /) -> Table: ...
    def write(self, table: str, data: Stream, options: WriteOptions, /) -> WriteResult: ...
    def create_table(
        self, table: str, schema: str, options: WriteOptions, location: str | None, /
    ) -> Table: ...
    def clone(
        self, source: Table, table: str, shallow: bool, options: WriteOptions, /
    ) -> Table: ...
    def verify(self, table: str, reads_data: bool, /) -> Verification: ...
    def register_table(self, name: str, table: Table, /) -> None: ...
    def register_rows(self, name: str, data: Stream, /) -> None: ...
    def sql(self, statement: str, values: list[tuple[str, str, bytes | None]], /) -> Stream: ...

def write_table(
    location: str, data: Stream, options: WriteOptions, settings: Settings, /
) -> WriteResult: ...
def commit_files(
    location: str, change: FileChange, options: WriteOptions, settings: Settings, /
) -> WriteResult: ...
def schema_to_arrow(json: str, /) -> object: ...
def schema_from_arrow(schema: object, /) -> str: ...
def schema_of_column(name: str, definition: str, /) -> str: ...
def convert_to_delta(path: str, options: ConvertOptions, settings: Settings, /) -> WriteResult: ...
def is_shared_location(location: str, /) -> bool: ...
def parse_byte_size(text: str, /) -> int: ...
def run_command_line(arguments: list[bytes], /) -> int: ...
def version() -> str: ...

class CrateTransfer:
    columns: list[str]
    where: str
    key: list[str]
    incremental: bool
    truncate_timestamps: bool
    rename_columns: bool
    def __init__(self, delta: str, cluster: str, /) -> None: ...

def load_into_cratedb(
    connection: Connection, transfer: CrateTransfer, /
) -> tuple[int, int, int]: ...
def save_from_cratedb(connection: Connection, transfer: CrateTransfer, /) -> WriteResult: ...
def query_cratedb(cluster: str, statement: str, /) -> Stream: ...
def plan_scan(
    table: Table, columns: list[str] | None, where: Condition, task_bytes: int, /
) -> list[str]: ...
def plan_appended(
    table: Table, version: int, skips_changes: bool, task_bytes: int, /
) -> list[str]: ...
def read_task(task: str, settings: Settings, /) -> Stream: ...
def plan_write(location: str, schema: str, options: WriteOptions, settings: Settings, /) -> str: ...
def write_task(job: str, data: Stream, settings: Settings, /) -> str: ...
def commit_write(
    job: str, receipts: list[str], options: CommitOptions, settings: Settings, /
) -> WriteResult: ...
def abort_write(receipts: list[str], settings: Settings, /) -> None: ...
def plan_optimize(table: Table, request: OptimizeOptions, /) -> list[str]: ...
def optimize_task(task: str, settings: Settings, /) -> str: ...
def commit_optimize(
    table: Table, request: OptimizeOptions, receipts: list[str], /
) -> OptimizeResult: ...
