import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.util.Text;

/** Makes three versions of a table and reads two. Arguments: libdeltaic.so, and a warehouse. */
public class Orders {
  public static void main(String[] arguments) throws Exception {
    try (var allocator = new RootAllocator();
        var lake = new Adbc(arguments[0], arguments[1], allocator)) {
      lake.update("CREATE TABLE orders (id BIGINT, item STRING)");

      try (var ids = new BigIntVector("id", allocator);
          var items = new VarCharVector("item", allocator)) {
        String[] names = {"tea", "café"};
        for (int row = 0; row < names.length; row++) {
          ids.setSafe(row, row + 1);
          items.setSafe(row, new Text(names[row]));
        }
        var rows = VectorSchemaRoot.of(ids, items);
        rows.setRowCount(names.length);
        lake.append("orders", rows);
      }

      String merge =
          """
          MERGE INTO orders USING (VALUES (2, 'cocoa'), (3, 'milk')) AS news (id, item)
          ON orders.id = news.id
          WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *
          """;
      System.out.printf("Merged %d rows%n", lake.update(merge));

      for (int version = 1; version <= 2; version++) {
        String query = "SELECT id, item FROM orders VERSION AS OF %d ORDER BY id";
        try (var reader = lake.query(query.formatted(version))) {
          var batch = reader.getVectorSchemaRoot();
          while (reader.loadNextBatch()) {
            for (int row = 0; row < batch.getRowCount(); row++) {
              Object id = batch.getVector("id").getObject(row);
              Object item = batch.getVector("item").getObject(row);
              System.out.printf("Version %d: %s %s%n", version, id, item);
            }
          }
        }
      }
    }
  }
}
