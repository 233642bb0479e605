#include "catalogue/lookup.hpp"

#include "catalogue/folders.hpp"
#include "catalogue/suggestions.hpp"
#include "core/files.hpp"

#include <gradplan/error.hpp>
#include <gradplan/problems.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

namespace gradplan::catalogue {
namespace {

namespace fs = std::filesystem;

/// Keeps the search of a huge folder short.
constexpr std::size_t most_folders = 20'000;
constexpr std::size_t most_instances_listed = 20;

/// Files, and folders with a domain and its instances, by id.
using Catalogue = std::multimap<std::string, fs::path>;

bool is_file(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable) && !fs::is_directory(path, unreadable);
}

bool has_domain(const fs::path& folder) {
  return is_file(folder / "domain.rddl");
}

/// The string after `'key':` in the text of a Python dictionary.
std::string python_entry(const std::string& text, const std::string& key) {
  const std::size_t place = std::min(text.find('\'' + key + "':"), text.find('"' + key + "\":"));
  const std::size_t open =
      place == std::string::npos ? place : text.find_first_of("'\"", place + key.size() + 2);
  return open == std::string::npos ? "" : text.substr(open + 1, text.find(text[open], open + 1) - open - 1);
}

/// rddlrepository gives a domain's name and context in its `__init__.py`.
std::string id_of(const fs::path& folder) {
  const std::string text = read_bytes(folder / "__init__.py").value_or("");
  const std::string name = python_entry(text, "name");
  const std::string context = python_entry(text, "context");
  if (name.empty()) {
    return (folder / "").parent_path().filename().string();
  }
  return context.empty() ? name : name + '_' + context;
}

/// Entries of one id are in order of depth.
Catalogue catalogue_of(const fs::path& root) {
  Catalogue catalogue;
  Paths folders = {root};
  std::set<fs::path> seen;
  for (std::size_t next = 0; next < std::min(folders.size(), most_folders); ++next) {
    const fs::path folder = folders[next];
    std::error_code unreadable;
    if (!seen.insert(fs::canonical(folder, unreadable)).second) {
      continue;
    }
    const bool is_domain = has_domain(folder);
    if (is_domain) {
      catalogue.emplace(id_of(folder), folder);
    }
    for (const fs::path& entry : entries_of(folder)) {
      const std::string stem = entry.stem().string();
      if (entry.extension() == ".rddl") {
        if (!is_domain || (stem != "domain" && !stem.starts_with("instance"))) {
          catalogue.emplace(stem, entry);
        }
      } else if (!stem.starts_with('.') && fs::is_directory(entry, unreadable)) {
        folders.push_back(entry);
      }
    }
  }
  return catalogue;
}

std::optional<fs::path> find_in(const Paths& roots, const std::string& id) {
  const auto depth = [](const fs::path& path) { return std::distance(path.begin(), path.end()); };
  for (const fs::path& root : roots) {
    const Catalogue catalogue = catalogue_of(root);
    const auto [first, end] = catalogue.equal_range(id);
    if (first == end) {
      continue;
    }
    if (const auto second = std::next(first);
        second != end && depth(second->second) == depth(first->second)) {
      throw Error(Error::Kind::Usage, "'" + id + "' could be '" + first->second.string() + "' or '" +
                                          second->second.string() + "'; give the path instead");
    }
    return first->second;
  }
  return std::nullopt;
}

/// Nothing for a name that is unknown. What looks like a path is left for the loader to complain of.
std::optional<fs::path> locate(const std::string& word, const Paths& more = {}) {
  if (word.empty() || is_file(word) || has_domain(word) || word.find('/') != std::string::npos ||
      word.ends_with(".rddl")) {
    return word;
  }
  std::optional<fs::path> found = find_in(own_folders(), word);
  found = found ? found : find_in(more, word);
  found = found ? found : find_in(package_folders(), word);
  return found || word.find('.') == std::string::npos ? found : word;
}

/// What follows `instance` in the names of a folder's files, in the order of the numbers.
std::vector<std::string> instances_in(const fs::path& folder) {
  constexpr std::string_view prefix = "instance";
  std::vector<std::string> numbers;
  for (const fs::path& file : entries_of(folder)) {
    if (const std::string stem = file.stem().string();
        file.extension() == ".rddl" && stem.starts_with(prefix)) {
      numbers.push_back(stem.substr(prefix.size()));
    }
  }
  std::ranges::stable_sort(numbers, {}, &std::string::size);
  return numbers;
}

/// `word` is empty if no instance was named.
fs::path find_instance(const fs::path& folder, const std::string& id, const std::string& word) {
  const std::vector<std::string> numbers = instances_in(folder);
  for (const std::string& number : numbers) {
    if (word == number || word == "instance" + number || (word.empty() && numbers.size() == 1)) {
      return folder / ("instance" + number + ".rddl");
    }
  }
  if (is_file(word)) {
    return word;
  }
  std::string list;
  for (std::size_t i = 0; i < std::min(numbers.size(), most_instances_listed); ++i) {
    list.append(i == 0 ? "" : ", ").append(numbers[i]);
  }
  throw Error(Error::Kind::Usage,
              "'" + id +
                  (word.empty() ? "' needs an instance after it" : "' has no instance '" + word + "'") +
                  "; it has " + (list.empty() ? "none" : list) +
                  (numbers.size() > most_instances_listed ? ", ..." : ""));
}

std::vector<std::string> ids_in(const Paths& roots) {
  std::vector<std::string> ids;
  for (const fs::path& root : roots) {
    for (const auto& entry : catalogue_of(root)) {
      ids.push_back(entry.first);
    }
  }
  return ids;
}

} // namespace

bool is_unknown_name(const std::string& word) {
  return !locate(word);
}

std::string advice_for_name(const std::string& word, std::vector<std::string> others) {
  for (const Paths& roots : {own_folders(), package_folders()}) {
    std::ranges::move(ids_in(roots), std::back_inserter(others));
  }
  return did_you_mean(word, others) + "\nNames are looked up in GRADPLAN_PATH, the bundled examples, and "
                                      "pip's rddlrepository and rddlgym.";
}

} // namespace gradplan::catalogue

std::vector<std::filesystem::path>
gradplan::find_problem(const std::vector<std::string>& words,
                       const std::vector<std::filesystem::path>& more_folders) {
  using namespace catalogue;
  Paths files;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const std::optional<fs::path> found = locate(word, more_folders);
    if (!found) {
      throw Error(Error::Kind::Input, word + ":1:1: there is no such file, and no problem of this name" +
                                          advice_for_name(word, ids_in(more_folders)));
    }
    if (!found->empty() && has_domain(*found)) {
      files.push_back(*found / "domain.rddl");
      files.push_back(find_instance(*found, word, ++i < words.size() ? words[i] : ""));
    } else {
      files.push_back(*found);
    }
  }
  return files;
}
