import io.delta.standalone.DeltaLog;
import io.delta.standalone.Operation;
import io.delta.standalone.actions.Action;
import io.delta.standalone.actions.AddFile;
import io.delta.standalone.actions.SetTransaction;
import io.delta.standalone.data.RowRecord;
import io.delta.standalone.types.StructField;
import java.io.File;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.ObjectMapper;

/** Prints a table as JSON lines, and then commits each named file as a Flink sink would. */
public class Standalone {
  public static void main(String[] arguments) throws Exception {
    DeltaLog log = DeltaLog.forTable(new Configuration(), arguments[0]);
    try (var rows = log.snapshot().open()) {
      while (rows.hasNext()) {
        System.out.println(new ObjectMapper().writeValueAsString(plain(rows.next())));
      }
    }
    for (int i = 1; i < arguments.length; i++) {
      long size = new File(arguments[0], arguments[i]).length();
      List<Action> actions =
          List.of(
              new SetTransaction("flink", i, Optional.empty()),
              new AddFile(arguments[i], Map.of("part", "new"), size, 0, true, null, null));
      log.startTransaction().commit(actions, new Operation(Operation.Name.STREAMING_UPDATE), "test");
    }
  }

  static Object plain(Object value) {
    if (value == null || value instanceof byte[]) return value;
    if (value instanceof RowRecord row) {
      return Arrays.stream(row.getSchema().getFields()).map(field -> plain(get(row, field))).toList();
    }
    if (value instanceof List<?> list) return list.stream().map(Standalone::plain).toList();
    if (value instanceof Map<?, ?> map) {
      var entries = new TreeMap<>();
      map.forEach((key, item) -> entries.put(key, plain(item)));
      return entries;
    }
    return value.toString();
  }

  static Object get(RowRecord row, StructField field) {
    String name = field.getName();
    if (row.isNullAt(name)) return null;
    return switch (field.getDataType().getTypeName()) {
      case "boolean" -> row.getBoolean(name);
      case "byte" -> row.getByte(name);
      case "short" -> row.getShort(name);
      case "integer" -> row.getInt(name);
      case "long" -> row.getLong(name);
      case "float" -> row.getFloat(name);
      case "double" -> row.getDouble(name);
      case "binary" -> row.getBinary(name);
      case "date" -> row.getDate(name);
      // It misreads these when Parquet stores them as integers. Connectors have other readers.
      case "decimal", "timestamp" -> null;
      case "array" -> row.getList(name);
      case "map" -> row.getMap(name);
      case "struct" -> row.getRecord(name);
      default -> row.getString(name);
    };
  }
}
