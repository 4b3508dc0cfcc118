// Makes three versions of a table and reads two, through the Java example's Adbc class.

import org.apache.arrow.memory.RootAllocator
import org.apache.arrow.vector.util.Text
import org.apache.arrow.vector.{BigIntVector, VarCharVector, VectorSchemaRoot}
import scala.util.Using

@main def orders(library: String, warehouse: String): Unit = Using.Manager { use =>
  val allocator = use(RootAllocator())
  val lake = use(Adbc(library, warehouse, allocator))
  lake.update("CREATE TABLE orders (id BIGINT, item STRING)")

  val ids = BigIntVector("id", allocator)
  val items = VarCharVector("item", allocator)
  val rows = use(VectorSchemaRoot.of(ids, items))
  val names = Seq("tea", "café")
  for (name, row) <- names.zipWithIndex do
    ids.setSafe(row, row + 1L)
    items.setSafe(row, Text(name))
  rows.setRowCount(names.size)
  lake.append("orders", rows)

  val merged = lake.update("""
    MERGE INTO orders USING (VALUES (2, 'cocoa'), (3, 'milk')) AS news (id, item)
    ON orders.id = news.id
    WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *""")
  println(s"Merged $merged rows")

  for version <- 1 to 2 do
    val reader = use(lake.query(s"SELECT id, item FROM orders VERSION AS OF $version ORDER BY id"))
    val batch = reader.getVectorSchemaRoot
    while reader.loadNextBatch() do
      for row <- 0 until batch.getRowCount do
        val fields = Seq("id", "item").map(batch.getVector(_).getObject(row))
        println(s"Version $version: ${fields.mkString(" ")}")
}.get
