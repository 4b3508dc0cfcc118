//! Makes three versions of a table and reads two. Arguments: libdeltaic.so, and a warehouse.

use std::error::Error;

use adbc_core::options::{AdbcVersion, IngestMode, OptionDatabase, OptionStatement};
use adbc_core::{Connection, Database, Driver, Optionable, Statement};
use adbc_driver_manager::ManagedDriver;
use arrow_array::cast::AsArray;
use arrow_array::record_batch;
use arrow_array::types::Int64Type;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, library, warehouse] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("Usage: orders LIBRARY WAREHOUSE".into());
    };
    let mut driver = ManagedDriver::load_dynamic_from_filename(library, None, AdbcVersion::V110)?;
    let uri = (OptionDatabase::Uri, warehouse.as_str().into());
    let mut connection = driver.new_database_with_opts([uri])?.new_connection()?;
    let mut statement = connection.new_statement()?;

    statement.set_sql_query("CREATE TABLE orders (id BIGINT, item STRING)")?;
    statement.execute_update()?;

    statement.set_option(OptionStatement::TargetTable, "orders".into())?;
    statement.set_option(OptionStatement::IngestMode, IngestMode::Append.into())?;
    statement.bind(record_batch!(
        ("id", Int64, [1, 2]),
        ("item", Utf8, ["tea", "café"])
    )?)?;
    statement.execute_update()?;

    statement.set_sql_query(
        "MERGE INTO orders USING (VALUES (2, 'cocoa'), (3, 'milk')) AS news (id, item)
         ON orders.id = news.id
         WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
    )?;
    println!("Merged {} rows", statement.execute_update()?.unwrap_or(0));

    for version in [1, 2] {
        statement.set_sql_query(format!(
            "SELECT id, item FROM orders VERSION AS OF {version} ORDER BY id"
        ))?;
        for batch in statement.execute()? {
            let batch = batch?;
            let ids = batch["id"].as_primitive::<Int64Type>().values();
            for (id, item) in ids.iter().zip(batch["item"].as_string::<i32>()) {
                println!("Version {version}: {id} {}", item.unwrap_or_default());
            }
        }
    }
    Ok(())
}
