// Sheets to JSON, and reports from it.

#include <boost/json/parse.hpp>

#include "kernels/core/error.hpp"
#include "kernels/core/overloaded.hpp"
#include "kernels/core/text.hpp"
#include "sim/report/json.hpp"
#include "sim/report/saved_report.hpp"

namespace mlasim {
namespace {

json::object object_of(const Record& record) {
  const Overloaded to_value{[](std::monostate) { return json::value(); },
                            [](const auto& other) { return json::value(other); }};
  json::object object;
  for (const auto& [key, cell] : record.cells) object[key] = std::visit(to_value, cell);
  return object;
}

Cell cell_of(const json::value& value) {
  if (value.is_bool()) return value.get_bool();
  if (value.is_int64()) return value.get_int64();
  if (value.is_number()) return value.to_number<double>();
  if (value.is_string()) return std::string(value.get_string());
  return {};
}

void flatten(const json::object& object, const std::string& prefix, Record& record) {
  constexpr std::size_t kMaxKeys = 1000;
  for (const auto& member : object) {
    const std::string key = prefix + std::string(member.key());
    if (member.value().is_object()) {
      flatten(member.value().get_object(), key + '.', record);
    } else if (!member.value().is_array()) {
      record.add(key, cell_of(member.value()));
    }
    require(record.cells.size() <= kMaxKeys, "an object has more than {} keys", kMaxKeys);
  }
}

Record record_of(const json::value& value) {
  Record record;
  if (value.is_object()) flatten(value.get_object(), "", record);
  return record;
}

}  // namespace

std::string json_text(const std::vector<std::pair<std::string, Sheet>>& sheets) {
  return json_text({}, sheets);
}

std::string json_text(const std::vector<std::pair<std::string, Record>>& records,
                      const std::vector<std::pair<std::string, Sheet>>& sheets) {
  json::object document;
  for (const auto& [name, record] : records) {
    document[name] = record.cells.empty() ? json::value() : object_of(record);
  }
  for (const auto& [name, sheet] : sheets) {
    json::array& rows = document[name].emplace_array();
    for (const Record& record : sheet) rows.push_back(object_of(record));
  }
  return json_document(document);
}

Sheet parse_sheet(std::string_view text, std::string_view name) {
  const json::value document = json::parse(text);
  Sheet sheet;
  for (const json::value& row : document.at(name).as_array()) sheet.push_back(record_of(row));
  return sheet;
}

SavedReport parse_report(std::string_view text) {
  text = without_byte_order_mark(text);
  json::error_code error;
  json::value document = json::parse(text, error);
  require(!error, "is not JSON in UTF-8 ({}); 'mlasim run --json FILE' writes a report",
          error.message());

  constexpr auto kNoReport = "is not a report of 'mlasim run --json', since it has no {}";
  require(document.is_object(), kNoReport, "object at its top");
  json::object& members = document.get_object();
  require(members["schema_version"].is_int64(), kNoReport, "schema_version");
  const std::int64_t version = members["schema_version"].get_int64();
  require(version <= kSchemaVersion, "is a report of version {}, but the latest known is {}",
          version, kSchemaVersion);
  require(members["layers"].is_array() && members.contains("cycles"), kNoReport,
          "layers and cycles");

  SavedReport report{.machine = record_of(members["machine"])};
  for (const json::value& layer : members["layers"].get_array()) {
    const Record& record = report.layers.emplace_back(record_of(layer));
    require(std::holds_alternative<std::string>(record["name"]), "layer {} has no name",
            report.layers.size() - 1);
  }
  members.erase("machine");
  report.run = record_of(document);
  return report;
}

}  // namespace mlasim
