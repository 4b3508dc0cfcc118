# frozen_string_literal: true

# Makes three versions of a table and reads two. Arguments: libdeltaic.so, and a warehouse.

require_relative "adbc"

Adbc.open(*ARGV) do |lake|
  lake.update "CREATE TABLE orders (id BIGINT, item STRING)"
  lake.update "INSERT INTO orders VALUES (1, 'tea'), (2, 'café')"

  merged = lake.update <<~SQL
    MERGE INTO orders USING (VALUES (2, 'cocoa'), (3, 'milk')) AS news (id, item)
    ON orders.id = news.id
    WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *
  SQL
  puts "Merged #{merged} rows"

  [1, 2].each do |version|
    lake.query("SELECT id, item FROM orders VERSION AS OF #{version} ORDER BY id").each do |id, item|
      puts "Version #{version}: #{id} #{item}"
    end
  end
end
