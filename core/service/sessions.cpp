#include "core/service/sessions.h"

#include "core/base/resources.h"
#include "core/io/read/measurements.h"
#include "core/session/imports.h"
#include "core/session/session.h"
#include "core/workload/suites.h"

namespace rafter {

bool SessionState::hasUnsavedWork() const {
    return untitled && data.setting(setting::example).empty() &&
           !(data.entries.empty() && data.runs.empty());
}

SessionState stateOf(const Session& session) {
    return {session.data(), session.path(), session.isUntitled(), session.isReadOnly()};
}

SessionData readSession(const std::filesystem::path& path) {
    return Session::open(path, Session::Access::Read).data();
}

SessionPort portToFile(const std::filesystem::path& path) {
    struct Held {
        std::mutex mutex;
        std::optional<Session> session;
    };
    return [path, held = std::make_shared<Held>()](const SessionChange& change) {
        const std::scoped_lock lock(held->mutex);
        if (!held->session)
            held->session = Session::open(path, Session::Access::Create);
        change(*held->session);
    };
}

OpenSession openSession(const std::filesystem::path& path, std::string& whyReadOnly) {
    try {
        return std::make_shared<Session>(Session::open(path, Session::Access::Write));
    } catch (const InputError& error) {
        whyReadOnly = error.what();
        return std::make_shared<Session>(Session::open(path, Session::Access::Read));
    }
}

OpenSession emptySession(const Environment& environment) {
    auto session = std::make_shared<Session>(Session::untitled(environment.recoveryFolder()));
    session->showDevice(Catalogue::builtIn().get("h100-sxm"));
    session->setSetting(setting::defaultDevices, "1");
    return session;
}

std::vector<Example> allExamples() {
    std::vector<Example> examples{
        {"Llama 3.1 8B in bf16 and fp8", "examples/llm-layers.txt"},
        {"ResNet-50, measured on a CPU", "examples/resnet50-cpu.json"},
        {"Recipes, casts and observers, measured on an H100", "examples/h100.jsonl"}};
    std::erase_if(examples, [](const Example& example) { return !findResource(example.resource); });
    return examples;
}

OpenSession exampleSession(const Example& example, const Environment& environment) {
    const std::string_view text = findResource(example.resource).value();
    OpenSession session = emptySession(environment);
    session->setSetting(setting::example, example.title);
    if (example.resource.ends_with(".txt")) {
        session->addMissingWorkloads(expandRows(readWordLines(text, example.title), {}));
    } else {
        dropDefaultDevices(*session);
        addToSession(*session, readMeasurements(Source::pasted(std::string(text), example.title),
                                                Catalogue::builtIn()));
    }
    return session;
}

std::optional<SessionState> findUnsavedWork(const Environment& environment) {
    for (const std::filesystem::path& file : Session::recoverable(environment.recoveryFolder())) {
        try {
            if (SessionState found{readSession(file), file}; found.hasUnsavedWork())
                return found;
            recoverSession(file);
        } catch (const InputError&) {
            continue; // left as it is: another Rafter may be able to read it
        }
    }
    return std::nullopt;
}

OpenSession recoverSession(const std::filesystem::path& recoveryFile) {
    return std::make_shared<Session>(Session::recover(recoveryFile));
}

void saveSessionAs(Session& session, const std::filesystem::path& path) {
    session.saveAs(path);
    keepExample(session);
}

void setRunNotes(Session& session, std::int64_t runId, const std::string& notes) {
    session.setRunNotes(runId, notes);
}

void keepSetting(Session& session, const std::string& key, const std::string& value) {
    if (!session.isReadOnly())
        session.setSetting(key, value);
}

void keepExample(Session& session) {
    session.setSetting(setting::example, "");
}

void dropDefaultDevices(Session& session) {
    if (!session.data().setting(setting::defaultDevices).empty())
        session.setShownDevices({});
    session.setSetting(setting::defaultDevices, "");
}

} // namespace rafter
