#include <gradplan/model.hpp>

#include "compiler/model/check.hpp"
#include "compiler/model/ground_names.hpp"

#include <gradplan/error.hpp>

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

namespace gradplan {
namespace {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

[[noreturn]] void cannot_read(const std::string& name) {
  const std::string reason = std::generic_category().message(errno);
  throw Error(Error::Kind::Input, name + ":1:1: cannot read the file: " + reason);
}

Source read_file(const std::filesystem::path& path) {
  Source source{.name = path.string(), .text = {}};
  const std::unique_ptr<std::FILE, FileCloser> file(std::fopen(path.c_str(), "rb"));
  if (!file) {
    cannot_read(source.name);
  }
  std::error_code no_size;
  if (const std::uintmax_t bytes = std::filesystem::file_size(path, no_size); !no_size) {
    limit_file_size(source.name, bytes);
    source.text.reserve(bytes);
  }
  // A pipe has no size to ask for, and may never end.
  std::array<char, 16384> buffer{};
  while (const std::size_t bytes = std::fread(buffer.data(), 1, buffer.size(), file.get())) {
    limit_file_size(source.name, source.text.size() + bytes);
    source.text.append(buffer.data(), bytes);
  }
  if (std::ferror(file.get()) != 0) {
    cannot_read(source.name);
  }
  return source;
}

} // namespace

Model::Model(std::shared_ptr<const CheckedModel> checked)
    : checked_(std::move(checked)), names_(std::make_shared<GroundNames>(*checked_)) {}

Model Model::load(const std::vector<std::filesystem::path>& files, const LoadOptions& options) {
  std::vector<Source> sources;
  sources.reserve(files.size());
  for (const std::filesystem::path& file : files) {
    sources.push_back(read_file(file));
  }
  return parse(sources, options);
}

Model Model::parse(const std::vector<Source>& sources, const LoadOptions& options) {
  return Model(std::make_shared<CheckedModel>(check_sources(sources, options)));
}

const std::string& Model::domain_name() const {
  return checked_->domain_name;
}

const std::string& Model::instance_name() const {
  return checked_->instance_name;
}

std::optional<int> Model::horizon() const {
  return checked_->horizon;
}

double Model::discount() const {
  return checked_->discount;
}

std::span<const std::string> Model::warnings() const {
  return checked_->warnings;
}

std::size_t Model::size(Vector vector) const {
  return names_->size(vector);
}

std::string Model::name(Vector vector, std::size_t index) const {
  const FluentId fluent = names_->fluent_at(vector, index);
  return checked_->ground_name(fluent, static_cast<std::int64_t>(index) - checked_->fluents[fluent].offset);
}

std::size_t Model::index(Vector vector, std::string_view name) const {
  return names_->index(vector, name);
}

ValueKind Model::kind(Vector vector, std::size_t index) const {
  return checked_->fluents[names_->fluent_at(vector, index)].type.kind;
}

std::span<const std::string> Model::value_names(Vector vector, std::size_t index) const {
  const ValueType type = checked_->fluents[names_->fluent_at(vector, index)].type;
  if (type.kind != ValueKind::Object) {
    return {};
  }
  return checked_->types[type.object_type].objects;
}

std::span<const double> Model::initial_state() const {
  return checked_->initial_state;
}

std::span<const double> Model::default_action() const {
  return checked_->default_action;
}

const std::shared_ptr<const CheckedModel>& checked_model(const Model& model) {
  return model.checked_;
}

} // namespace gradplan
