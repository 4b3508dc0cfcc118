import io.delta.standalone.DeltaLog;
import io.delta.standalone.Operation;
import io.delta.standalone.actions.Action;
import io.delta.standalone.actions.AddFile;
import io.delta.standalone.actions.SetTransaction;
import io.delta.standalone.data.RowRecord;
import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;

/** Prints some columns of a table, and then commits each named file as a Flink sink would. */
public class Standalone {
  public static void main(String[] arguments) throws Exception {
    DeltaLog log = DeltaLog.forTable(new Configuration(), arguments[0]);
    try (var rows = log.snapshot().open()) {
      while (rows.hasNext()) {
        RowRecord row = rows.next();
        Object number = row.isNullAt("long") ? "None" : row.getLong("long");
        System.out.println(row.getLong("id") + " " + row.getString("part") + " " + number);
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
}
