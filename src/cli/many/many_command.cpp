#include "commands/commands.hpp"
#include "many/collector.hpp"
#include "many/journal.hpp"
#include "many/listing.hpp"
#include "many/solve.hpp"
#include "peers.hpp"

namespace gradplan::cli {
namespace {

using Deliver = std::function<void(const Record&)>;

/// One for each input, in the text that rank 0 tells the others.
constexpr char wanted_mark = '+';
constexpr char done_mark = '-';

/// Of the inputs that are wanted, every `parts`-th.
std::vector<std::size_t> share_of(const std::string& marks, int part, int parts) {
  std::vector<std::size_t> share;
  std::int64_t wanted = 0;
  for (std::size_t index = 0; index < marks.size(); ++index) {
    if (marks[index] == wanted_mark && wanted++ % parts == part) {
      share.push_back(index);
    }
  }
  return share;
}

void solve_own_share(Options options, const std::vector<Input>& inputs, const std::string& agreed,
                     const Deliver& deliver) {
  if (agreed.size() != inputs.size()) {
    throw Error(Error::Kind::Input,
                options.files.front().string() + ":1:1: the ranks find different files here");
  }
  options.plan.execution = options.peers->own_share(options.plan.execution);
  solve_inputs(
      options, inputs, share_of(agreed, options.peers->rank(), options.peers->size()), [&](Record record) {
        record.device += record.device.empty() ? "" : " of rank " + std::to_string(options.peers->rank());
        deliver(record);
      });
}

void solve_on_all_ranks(const Options& options, const std::vector<Input>& inputs, const std::string& marks,
                        const Deliver& deliver) {
  const std::string agreed = options.peers->broadcast(marks);
  Collector collector(*options.peers, deliver);
  solve_own_share(options, inputs, agreed, [&](const Record& record) { collector.add(record); });
  collector.finish();
}

/// Empty unless the journal has a result for the input as it is now.
std::string key_in(const Journal& journal, const ResultKeys& keys, const Input& input) {
  std::error_code ignored;
  try {
    // A pipe can be read only once.
    const std::string key =
        is_regular_file(input.file, ignored) ? keys.of(input, Source::read(input.file).text) : "";
    return journal.has(key) ? key : "";
  } catch (const Error&) {
    return "";
  }
}

/// Lists the results of earlier runs, and marks their inputs. One whose files are gone is planned again.
void resume(Journal& journal, const Options& options, const std::vector<Input>& inputs, ResultTable& table,
            std::string& marks) {
  const ResultKeys keys(options);
  for (std::size_t index = 0; index < inputs.size() && !journal.is_empty(); ++index) {
    const std::string key = key_in(journal, keys, inputs[index]);
    if (!key.empty() && !has_files(options, inputs[index])) {
      // Withdrawn now, or a checkpoint that an interrupt leaves would pass for the result's policy.
      Record withdrawal =
          failed_record(index, ExitStatus::Resource, "its policy or its logs have gone missing");
      withdrawal.key = key;
      journal.add(inputs[index].file, withdrawal);
    } else if (!key.empty()) {
      Record record = journal.earlier_result(key);
      record.index = index;
      table.add(record);
      marks[index] = done_mark;
    }
  }
}

} // namespace

ExitStatus run_many(const Options& options, double start) {
  const std::vector<Input> inputs = list_inputs(options);
  if (options.peers != nullptr && options.peers->rank() > 0) {
    solve_own_share(options, inputs, options.peers->broadcast(""),
                    [&](const Record& record) { options.peers->send(serialized(record)); });
    return ExitStatus::Done;
  }
  ResultTable table(options, inputs);
  std::string marks(inputs.size(), wanted_mark);
  std::optional<Journal> journal;
  if (!options.results.empty()) {
    resume(journal.emplace(options.results), options, inputs, table, marks);
  }
  const auto deliver = [&](const Record& record) {
    if (journal && record.status != ExitStatus::Interrupted) {
      journal->add(inputs[record.index].file, record);
    }
    table.add(record);
  };
  try {
    options.peers != nullptr ? solve_on_all_ranks(options, inputs, marks, deliver)
                             : solve_inputs(options, inputs, share_of(marks, 0, 1), deliver);
  } catch (const Error& error) {
    if (table.has_begun()) {
      table.finish(status_of(error.kind()), error.what(), kWallClock.now() - start);
    }
    throw;
  }
  table.finish(ExitStatus::Interrupted, "interrupted before it was planned", kWallClock.now() - start);
  return table.status();
}

} // namespace gradplan::cli
