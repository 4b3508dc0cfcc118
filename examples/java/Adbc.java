import com.sun.jna.Function;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.LongByReference;
import java.sql.SQLException;
import java.util.Arrays;
import org.apache.arrow.c.ArrowArray;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.ArrowSchema;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;

/** A connection to an ADBC driver through JNA, with one statement. For one thread at a time. */
public final class Adbc implements AutoCloseable {
  /** Functions by their place in adbc.h's AdbcDriver, whose layout is frozen. */
  private enum Call {
    DATABASE_INIT(3),
    DATABASE_NEW(4),
    DATABASE_SET_OPTION(5),
    DATABASE_RELEASE(6),
    CONNECTION_INIT(12),
    CONNECTION_NEW(13),
    CONNECTION_RELEASE(16),
    STATEMENT_BIND(18),
    STATEMENT_EXECUTE_QUERY(20),
    STATEMENT_NEW(23),
    STATEMENT_RELEASE(25),
    STATEMENT_SET_OPTION(26),
    STATEMENT_SET_SQL_QUERY(27);

    final long offset;

    Call(int place) {
      offset = (long) place * Native.POINTER_SIZE;
    }
  }

  private static final int VERSION_1_0_0 = 1_000_000;
  private static final int ERROR_RELEASE_OFFSET = 24;

  private final NativeLibrary library;
  private final BufferAllocator allocator;
  private final Memory driver = words(29);
  private final Memory error = words(4);
  private final Memory database = words(2);
  private final Memory connection = words(2);
  private final Memory statement = words(2);

  public Adbc(String path, String uri, BufferAllocator allocator) throws SQLException {
    this.allocator = allocator;
    library = NativeLibrary.getInstance(path);
    invoke(library.getFunction("AdbcDriverInit"), VERSION_1_0_0, driver);
    call(Call.DATABASE_NEW, database);
    call(Call.DATABASE_SET_OPTION, database, "uri", uri);
    call(Call.DATABASE_INIT, database);
    call(Call.CONNECTION_NEW, connection);
    call(Call.CONNECTION_INIT, connection, database);
    call(Call.STATEMENT_NEW, connection, statement);
  }

  /** Returns the number of rows changed, or -1 if the statement has no such number. */
  public long update(String sql) throws SQLException {
    call(Call.STATEMENT_SET_SQL_QUERY, statement, sql);
    var count = new LongByReference();
    call(Call.STATEMENT_EXECUTE_QUERY, statement, null, count);
    return count.getValue();
  }

  public ArrowReader query(String sql) throws SQLException {
    call(Call.STATEMENT_SET_SQL_QUERY, statement, sql);
    try (var stream = ArrowArrayStream.allocateNew(allocator)) {
      call(Call.STATEMENT_EXECUTE_QUERY, statement, new Pointer(stream.memoryAddress()), null);
      return Data.importArrayStream(allocator, stream);
    }
  }

  public void append(String table, VectorSchemaRoot rows) throws SQLException {
    call(Call.STATEMENT_SET_OPTION, statement, "adbc.ingest.target_table", table);
    call(Call.STATEMENT_SET_OPTION, statement, "adbc.ingest.mode", "adbc.ingest.mode.append");
    try (var array = ArrowArray.allocateNew(allocator);
        var schema = ArrowSchema.allocateNew(allocator)) {
      Data.exportVectorSchemaRoot(allocator, rows, null, array, schema);
      var values = new Pointer(array.memoryAddress());
      call(Call.STATEMENT_BIND, statement, values, new Pointer(schema.memoryAddress()));
    }
    call(Call.STATEMENT_EXECUTE_QUERY, statement, null, null);
  }

  @Override
  public void close() throws SQLException {
    call(Call.STATEMENT_RELEASE, statement);
    call(Call.CONNECTION_RELEASE, connection);
    call(Call.DATABASE_RELEASE, database);
    library.close();
  }

  private void call(Call call, Object... arguments) throws SQLException {
    Pointer address = driver.getPointer(call.offset);
    invoke(Function.getFunction(address, Function.C_CONVENTION, "UTF-8"), arguments);
  }

  /** Each function takes an AdbcError last, and returns a status. */
  private void invoke(Function function, Object... arguments) throws SQLException {
    Object[] all = Arrays.copyOf(arguments, arguments.length + 1);
    all[arguments.length] = error;
    byte status = (Byte) function.invoke(Byte.class, all);
    if (status == 0) return;
    Pointer release = error.getPointer(ERROR_RELEASE_OFFSET);
    if (release == null) throw new SQLException("ADBC status " + status);
    String message = error.getPointer(0).getString(0, "UTF-8");
    Function.getFunction(release).invokeVoid(new Object[] {error});
    throw new SQLException(message, null, status);
  }

  private static Memory words(int count) {
    var memory = new Memory((long) count * Native.POINTER_SIZE);
    memory.clear();
    return memory;
  }
}
