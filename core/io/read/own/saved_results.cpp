#include "core/base/json.h"
#include "core/base/text_search.h"
#include "core/device/device_json.h"
#include "core/io/read/measurement_readers.h"
#include "core/io/read/table/json_records.h"
#include "core/io/read/table/text_table.h"
#include "core/io/read/text/json_input.h"
#include "core/io/read/text/text_input.h"
#include "core/protocol/result_json.h"

#include <fmt/format.h>

#include <algorithm>

// The JSON or CSV that Rafter printed.
namespace rafter {
namespace {

struct SavedRow {
    std::string place;
    nlohmann::json fields;
};

// The fields that say what was observed. The others are computed again.
nlohmann::json fieldsOfRecord(const TextTable& table, const TableRecord& record) {
    nlohmann::json fields = nlohmann::json::object();
    for (std::size_t index = 0; index < table.header.size(); ++index) {
        std::string key = lowerCase(table.header[index]);
        std::ranges::replace(key, ' ', '_');
        const std::string& cell = record.cells[index];
        if (cell.empty())
            continue;
        if (isListed(key, "workload device status message provider kernel origin quality")) {
            fields[key] = cell;
        } else if (key == "caveats" && containsText(cell, "Other programs held")) {
            fields["warnings"].push_back(cell);
        } else if (isListed(key, "cache mode")) {
            fields["conditions"][key] = cell;
        } else if (isListed(key,
                            "time_us spread drift dropped_share samples sqnr_db run verified") &&
                   !isPlaceholder(cell)) {
            const std::optional<double> number =
                table.numbers.read(cell, isListed(key, "samples run"));
            if (!number)
                throw InputError(fmt::format("{}: {} is '{}', which is not a number.",
                                             table.place(record), key, elided(cell, 40)));
            fields[key] = *number;
        }
    }
    return fields;
}

std::vector<SavedRow> readSavedRows(const Source& source, std::vector<std::string>& notes) {
    const std::string text = readText(source);
    std::vector<SavedRow> rows;
    if (startsAsJson(text)) {
        for (nlohmann::json& object : parseJsonObjects(text, source.name))
            rows.push_back(
                {fmt::format("{}, record {}", source.name, rows.size() + 1), std::move(object)});
        return rows;
    }
    const TextTable table = readTextTable(text, source.name);
    notes = table.notes;
    for (const TableRecord& record : table.records)
        rows.push_back({table.place(record), fieldsOfRecord(table, record)});
    return rows;
}

class SavedResultReader {
public:
    explicit SavedResultReader(const ImportJob& job) : m_job(job) {}

    Measurements read() {
        std::vector<SavedRow> rows = readSavedRows(m_job.source, m_read.notes);
        // Only a device's first measured row describes it, and predicted ones may come before.
        for (const SavedRow& row : rows) {
            if (const nlohmann::json* info = memberOf(row.fields, "device_info"))
                m_descriptions.emplace(textOf(row.fields, "device"), *info);
        }
        for (std::size_t index = 0; index < rows.size(); ++index) {
            if (index % 1024 == 0)
                m_job.report(static_cast<double>(index) / static_cast<double>(rows.size()));
            try {
                addRow(rows[index].fields);
            } catch (const InputError& error) {
                throw InputError(rows[index].place + ": " + error.what());
            }
        }
        if (m_predictedCount > 0)
            m_read.notes.push_back(fmt::format("{} of the {} rows have no measurement, and came in "
                                               "as workloads alone.",
                                               m_predictedCount, rows.size()));
        return std::move(m_read);
    }

private:
    Device deviceOf(const std::string& id) {
        if (const auto described = m_descriptions.find(id); described != m_descriptions.end())
            return deviceFromJson(described->second);
        if (const Device* known = m_job.catalogue.find(id); known && !known->isCpu())
            return *known;
        // Any machine's processor is "cpu", so this one's roofs may be the wrong ones.
        m_read.notes.push_back(
            fmt::format("The file does not describe the device '{}', so its rows "
                        "have no bound. Import JSON, which does, or name the "
                        "device with --device.",
                        elided(id, 40)));
        return {.id = id, .name = id, .architecture = id.starts_with("cpu") ? "cpu" : ""};
    }

    std::string deviceIdOf(const nlohmann::json& fields) {
        const std::string id = fieldOr<std::string>(fields, "device");
        if (const auto found = m_deviceIds.find(id); found != m_deviceIds.end())
            return found->second;
        const Device* given =
            id.empty() || m_job.options.device ? deviceForImport(m_job, id) : nullptr;
        if (id.empty() && !given)
            return {};
        if (m_job.options.device && !id.empty() && std::exchange(m_deviceOverridden, true))
            throw InputError("The rows are from several devices, so --device cannot name theirs.");
        const Device device = given ? *given : deviceOf(id);
        putById(m_read.devices, device);
        return m_deviceIds[id] = device.id;
    }

    Run& runOf(RunKind kind, const std::string& deviceId, const nlohmann::json& fields) {
        const auto conditions = fieldOr<Conditions>(fields, "conditions");
        const nlohmann::json* run = memberOf(fields, "run");
        const auto [entry, isNew] = m_runs.emplace(
            std::tuple(kind, deviceId, conditions, run ? wholeNumberOf(*run) : std::nullopt),
            m_read.runs.size());
        if (isNew) {
            RunInfo& info = m_read.runs.emplace_back(Run{runInfoFor(kind, m_job.source)}).info;
            info.deviceId = deviceId;
            info.conditions = conditions;
        }
        return m_read.runs[entry->second];
    }

    void addRow(nlohmann::json& fields) {
        if (const nlohmann::json* samples = memberOf(fields, "samples"))
            fields["samples"] = wholeNumberOf(*samples).value_or(0);
        Result result = resultFromJson(fields);
        const std::string deviceId = deviceIdOf(fields);
        const std::optional<RunKind> origin = optionalField<RunKind>(fields, "origin");
        // Only a time that says it was Rafter's own counts as measured.
        const bool isImported =
            deviceId.empty() || origin == RunKind::Imported || (!origin && result.timing);
        result.verified = result.verified && !isImported;
        if (!isImported)
            m_read.workloads.push_back(result.workload);
        if (!result.timing && (result.status == Status::Ok || !origin)) {
            ++m_predictedCount;
            return;
        }
        runOf(isImported ? RunKind::Imported : RunKind::Measured, deviceId, fields)
            .results.push_back(std::make_shared<Result>(std::move(result)));
    }

    const ImportJob& m_job;
    Measurements m_read;
    std::map<std::string, std::string> m_deviceIds; // by the id in the file
    std::map<std::tuple<RunKind, std::string, Conditions, std::optional<std::int64_t>>, std::size_t>
        m_runs;
    std::map<std::string, nlohmann::json> m_descriptions;
    std::size_t m_predictedCount = 0;
    bool m_deviceOverridden = false;
};

} // namespace

Measurements readSavedResults(const ImportJob& job) {
    return SavedResultReader(job).read();
}

} // namespace rafter
