#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "storage/store.h"

namespace deltaic {

/// Passes each call to another store. Subclasses change some.
class ForwardingStore : public Store {
 public:
  explicit ForwardingStore(std::shared_ptr<Store> inner) : inner_(std::move(inner)) {}

  [[nodiscard]] std::string locate(std::string_view path) const override {
    return inner_->locate(path);
  }
  [[nodiscard]] std::string address() const override { return inner_->address(); }
  [[nodiscard]] std::shared_ptr<Store> neighbor(std::string_view location) const override {
    return inner_->neighbor(location);
  }
  [[nodiscard]] bool is_remote() const override { return inner_->is_remote(); }
  [[nodiscard]] bool can_list() const override { return inner_->can_list(); }
  [[nodiscard]] std::optional<std::map<std::string, std::string>> catalog_demands() const override {
    return inner_->catalog_demands();
  }
  [[nodiscard]] std::vector<FolderEntry> list(std::string_view folder,
                                              std::string_view from) const override {
    return inner_->list(folder, from);
  }
  [[nodiscard]] Lister lister(std::string_view top) const override { return inner_->lister(top); }
  [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const override {
    return inner_->stat(path);
  }
  [[nodiscard]] std::shared_ptr<arrow::io::RandomAccessFile> open(
      std::string_view path, std::optional<int64_t> size) const override {
    return inner_->open(path, size);
  }
  [[nodiscard]] BufferPtr read(std::string_view path) const override { return inner_->read(path); }
  void expect_write() override { inner_->expect_write(); }
  std::unique_ptr<FileSink> create(std::string_view path) override { return inner_->create(path); }
  bool put_if_absent(std::string_view path, std::span<const BufferPtr> parts) override {
    return inner_->put_if_absent(path, parts);
  }
  void put(std::string_view path, std::span<const BufferPtr> parts) override {
    inner_->put(path, parts);
  }
  void put_hint(std::string_view path, std::span<const BufferPtr> parts) override {
    inner_->put_hint(path, parts);
  }
  void remove(std::string_view path) override { inner_->remove(path); }
  void remove_all(const std::vector<std::string>& paths, int threads) override {
    inner_->remove_all(paths, threads);
  }

 protected:
  [[nodiscard]] Store& inner() const { return *inner_; }

 private:
  std::shared_ptr<Store> inner_;
};

/// Opens again by another address than the store's own.
class AddressedStore : public ForwardingStore {
 public:
  AddressedStore(std::shared_ptr<Store> inner, std::string address)
      : ForwardingStore(std::move(inner)), address_(std::move(address)) {}

  [[nodiscard]] std::string address() const override { return address_; }

 private:
  std::string address_;
};

}  // namespace deltaic
