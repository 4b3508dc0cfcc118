# frozen_string_literal: true

require "fiddle"
require_relative "arrow_stream"

# A connection to an ADBC driver through Fiddle, with one statement.
class Adbc
  class Error < StandardError; end

  VERSION_1_0_0 = 1_000_000
  WORD = Fiddle::SIZEOF_VOIDP
  # Functions by their place in adbc.h's AdbcDriver, whose layout is frozen.
  PLACES = {
    database_init: 3, database_new: 4, database_set_option: 5, database_release: 6,
    connection_init: 12, connection_new: 13, connection_release: 16,
    statement_execute_query: 20, statement_new: 23, statement_release: 25,
    statement_set_sql_query: 27
  }.freeze

  def self.open(path, uri)
    connection = new(path, uri)
    yield connection
  ensure
    connection&.close
  end

  def initialize(path, uri)
    @library = Fiddle::Handle.new(path, Fiddle::RTLD_LAZY)
    @driver, @error, @database, @connection, @statement = [29, 4, 2, 2, 2].map { words(_1) }
    init = Fiddle::Function.new(@library["AdbcDriverInit"], %i[int voidp voidp], :char)
    check init.call(VERSION_1_0_0, @driver, @error)
    call :database_new, @database
    call :database_set_option, @database, "uri", uri
    call :database_init, @database
    call :connection_new, @connection
    call :connection_init, @connection, @database
    call :statement_new, @connection, @statement
  end

  # Returns the number of rows changed, or -1 if the statement has no such number.
  def update(sql)
    count = words(1)
    call :statement_set_sql_query, @statement, sql
    call :statement_execute_query, @statement, nil, count
    count.to_str.unpack1("q")
  end

  def query(sql)
    call :statement_set_sql_query, @statement, sql
    ArrowStream.rows { |stream| call :statement_execute_query, @statement, stream, nil }
  end

  def close
    call :statement_release, @statement
    call :connection_release, @connection
    call :database_release, @database
  end

  private

  def words(count)
    Fiddle::Pointer.malloc(count * WORD, Fiddle::RUBY_FREE).tap { _1[0, _1.size] = "\0" * _1.size }
  end

  # Each function takes an AdbcError last, and returns a status.
  def call(name, *arguments)
    types = [*arguments, @error].map { _1.is_a?(String) ? :const_string : :voidp }
    function = Fiddle::Function.new((@driver + PLACES.fetch(name) * WORD).ptr, types, :char)
    check function.call(*arguments, @error)
  end

  def check(status)
    return if status.zero?

    release = (@error + 3 * WORD).ptr
    raise Error, "ADBC status #{status}" if release.null?

    message = @error.ptr.to_s.force_encoding(Encoding::UTF_8)
    Fiddle::Function.new(release, [:voidp], :void).call(@error)
    raise Error, message
  end
end
