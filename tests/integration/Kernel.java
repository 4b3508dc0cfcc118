import io.delta.kernel.Operation;
import io.delta.kernel.Scan;
import io.delta.kernel.Table;
import io.delta.kernel.Transaction;
import io.delta.kernel.data.Row;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.expressions.Literal;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.delta.kernel.internal.data.ScanStateRow;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.utils.CloseableIterable;
import io.delta.kernel.utils.DataFileStatus;
import java.io.File;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;

/** Prints some columns of a table, and then commits each named file as a Flink sink would. */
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
          batch.getRows().forEachRemaining(Kernel::print);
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

  static void print(Row row) {
    int column = row.getSchema().indexOf("long");
    String part = row.getString(row.getSchema().indexOf("part"));
    Object number = row.isNullAt(column) ? "None" : row.getLong(column);
    System.out.println(row.getLong(0) + " " + part + " " + number);
  }
}
