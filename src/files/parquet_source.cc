#include "base/fail.h"
#include "data/table_source.h"
#include "files/parquet_schema.h"
#include "files/sources.h"
#include "format/file_reader.h"
#include "protocol/paths.h"
#include "protocol/schema_change.h"

namespace deltaic {

SourcePtr open_parquet(const std::vector<InputFile>& files, const FileOptions& options,
                       const Settings& settings) {
  const auto store = files[0].remote ? files[0].remote : open_store("/");
  std::vector<Schema> schemas(files.size());
  store->pool(settings.threads).for_each(files.size(), [&](size_t i) {
    check_interrupt();
    schemas[i] = ParquetFile(*store, files[i].path, files[i].size).schema();
    require_distinct_names(schemas[i]);
  });
  Schema schema;
  std::vector<AddFile> adds;
  for (size_t i = 0; i < files.size(); ++i) {
    if (files[i].copy)
      fail(ErrorCode::InvalidInput, "Parquet cannot be read from {}. Save it to a file",
           files[i].name);
    widen_schema(schema, all_nullable(schemas[i]), files[i].name);
    adds.push_back(
        {encode_path(files[i].path), parse_partition_folders(files[i].relative), files[i].size});
  }
  Metadata metadata{.partition_columns = add_partition_columns(schema, adds)};
  metadata.schema_json = schema_to_json(schema);
  return std::make_shared<TableSource>(store, TableDefinition({}, metadata), std::move(adds),
                                       options.truncate_timestamps);
}

}  // namespace deltaic
