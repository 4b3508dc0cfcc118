import com.fasterxml.jackson.databind.ObjectMapper;
import io.delta.kernel.Operation;
import io.delta.kernel.Scan;
import io.delta.kernel.Table;
import io.delta.kernel.Transaction;
import io.delta.kernel.data.ColumnVector;
import io.delta.kernel.data.Row;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.expressions.Literal;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.delta.kernel.internal.data.ScanStateRow;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.internal.util.VectorUtils;
import io.delta.kernel.types.*;
import io.delta.kernel.utils.CloseableIterable;
import io.delta.kernel.utils.DataFileStatus;
import java.io.File;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;

/** Prints a table as JSON lines, and then commits each named file as a Flink sink would. */
public class Kernel {
  public static void main(String[] arguments) throws Exception {
    Engine engine = DefaultEngine.create(new Configuration());
    Table table = Table.forPath(engine, arguments[0]);
    Scan scan = table.getLatestSnapshot(engine).getScanBuilder().build();
    Row state = scan.getScanState(engine);
    for (var files : scan.getScanFiles(engine).toInMemoryList()) {
      for (Row file : files.getRows().toInMemoryList()) {
        var status = Utils.singletonCloseableIterator(InternalScanFileUtils.getAddFileStatus(file));
        var stored =
            engine
                .getParquetHandler()
                .readParquetFiles(
                    status, ScanStateRow.getPhysicalDataReadSchema(state), Optional.empty())
                .map(result -> result.getData());
        for (var batch : Scan.transformPhysicalData(engine, state, file, stored).toInMemoryList()) {
          var data = batch.getData();
          for (int i = 0; i < data.getSize(); i++) {
            int row = i;
            if (!batch.getSelectionVector().map(kept -> kept.getBoolean(row)).orElse(true)) continue;
            var fields = list(data.getSchema().length(), n -> plain(data.getColumnVector(n), row));
            System.out.println(new ObjectMapper().writeValueAsString(fields));
          }
        }
      }
    }
    for (int i = 1; i < arguments.length; i++) {
      Transaction write =
          table
              .createTransactionBuilder(engine, "test", Operation.STREAMING_UPDATE)
              .withTransactionId(engine, "flink", i)
              .build(engine);
      Row plan = write.getTransactionState(engine);
      File file = new File(arguments[0], arguments[i]);
      var status = new DataFileStatus("file:" + file, file.length(), 0, Optional.empty());
      var place = Transaction.getWriteContext(engine, plan, Map.of("part", Literal.ofString("new")));
      var added = Utils.singletonCloseableIterator(status);
      var actions = Transaction.generateAppendActions(engine, plan, added, place);
      for (var hook : write.commit(engine, CloseableIterable.inMemoryIterable(actions)).getPostCommitHooks()) {
        hook.threadSafeInvoke(engine);
      }
    }
  }

  static List<Object> list(int size, IntFunction<Object> item) {
    return IntStream.range(0, size).mapToObj(item).toList();
  }

  static Object plain(ColumnVector column, int row) {
    if (column.isNullAt(row)) return null;
    DataType type = column.getDataType();
    if (type instanceof StructType struct) {
      return list(struct.length(), n -> plain(column.getChild(n), row));
    }
    if (type instanceof ArrayType) {
      var array = column.getArray(row);
      return list(array.getSize(), n -> plain(array.getElements(), n));
    }
    if (type instanceof MapType) {
      var map = column.getMap(row);
      var entries = new LinkedHashMap<>();
      for (int n = 0; n < map.getSize(); n++) {
        entries.put(plain(map.getKeys(), n), plain(map.getValues(), n));
      }
      return entries;
    }
    if (type instanceof BinaryType) return column.getBinary(row);
    if (type instanceof DateType) return LocalDate.ofEpochDay(column.getInt(row)).toString();
    if (type instanceof TimestampType || type instanceof TimestampNTZType) {
      return Instant.EPOCH.plus(column.getLong(row), ChronoUnit.MICROS).toString();
    }
    return VectorUtils.getValueAsObject(column, type, row).toString();
  }
}
