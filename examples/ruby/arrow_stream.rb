# frozen_string_literal: true

require "fiddle/import"

# Reads Arrow's C stream interface, for columns of BIGINT and STRING.
module ArrowStream
  extend Fiddle::Importer

  Stream = struct ["void *get_schema", "void *get_next", "void *get_last_error", "void *release",
                   "void *private_data"]
  Schema = struct ["char *format", "char *name", "char *metadata", "int64_t flags",
                   "int64_t n_children", "void *children", "void *dictionary", "void *release",
                   "void *private_data"]
  Data = struct ["int64_t length", "int64_t null_count", "int64_t offset", "int64_t n_buffers",
                 "int64_t n_children", "void *buffers", "void *children", "void *dictionary",
                 "void *release", "void *private_data"]

  class << self
    # Yields an empty stream to be filled, and returns its rows as arrays.
    def rows
      owning(Stream) do |stream|
        yield stream
        formats = fetch(stream, :get_schema, Schema) { |schema| formats_of(schema) }
        found = []
        while (batch = fetch(stream, :get_next, Data) { |data| rows_of(data, formats) })
          found.concat(batch)
        end
        found
      end
    end

    private

    def invoke(function, result, *pointers)
      Fiddle::Function.new(function, [:voidp] * pointers.size, result).call(*pointers)
    end

    def owning(type)
      type.malloc(Fiddle::RUBY_FREE) do |value|
        value.release = 0
        yield value
      ensure
        invoke(value.release, :void, value) unless value.release.null?
      end
    end

    # Returns nil at the stream's end.
    def fetch(stream, getter, type)
      owning(type) do |value|
        status = invoke(stream.public_send(getter), :int, stream, value)
        raise IOError, invoke(stream.get_last_error, :voidp, stream).to_s unless status.zero?

        yield value unless value.release.null?
      end
    end

    def addresses(list, count) = list[0, count * Fiddle::SIZEOF_VOIDP].unpack("J*")

    def children(node) = addresses(node.children, node.n_children).map { node.class.new(_1) }

    def formats_of(schema) = children(schema).map { _1.format.to_s }

    def rows_of(batch, formats)
      children(batch).zip(formats).map { |column, format| values_of(column, format) }.transpose
    end

    def values_of(column, format)
      valid, values, text = addresses(column.buffers, column.n_buffers).map { Fiddle::Pointer[_1] }
      (column.offset...column.offset + column.length).map do |row|
        next unless valid.null? || valid[row / 8][row % 8] == 1

        case format
        when "l" then values[8 * row, 8].unpack1("q")
        when "u"
          first, last = values[4 * row, 8].unpack("l2")
          text[first, last - first].force_encoding(Encoding::UTF_8)
        else raise TypeError, "Cannot read the Arrow format #{format}"
        end
      end
    end
  end
end
