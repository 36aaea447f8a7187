#pragma once

#include "core/service/context.h"

namespace rafter {

// Opening and saving sessions. A front holds one without seeing into it, so only services can
// write.

using OpenSession = std::shared_ptr<Session>;

// A copy of a session as it is now.
struct SessionState {
    SessionData data;
    std::filesystem::path path;
    bool untitled = true;
    bool readOnly = false;

    bool hasUnsavedWork() const;
};
SessionState stateOf(const Session& session);

SessionData readSession(const std::filesystem::path& path);
// Opens the file at the first change, creating it if need be.
SessionPort portToFile(const std::filesystem::path& path);
// For writing if it can be, and otherwise for reading.
OpenSession openSession(const std::filesystem::path& path, std::string& whyReadOnly);
OpenSession emptySession(const Environment& environment);

struct Example {
    std::string title;
    std::string resource;
};
std::vector<Example> allExamples(); // the first is what the window opens on
OpenSession exampleSession(const Example& example, const Environment& environment);

// The newest untitled session of a program that died. Those that hold no work are removed.
std::optional<SessionState> findUnsavedWork(const Environment& environment);
OpenSession
recoverSession(const std::filesystem::path& recoveryFile); // closing it removes the file

void saveSessionAs(Session& session, const std::filesystem::path& path);
void setRunNotes(Session& session, std::int64_t runId, const std::string& notes);
// What a front remembers of how it showed the session. A read-only session keeps nothing.
void keepSetting(Session& session, const std::string& key, const std::string& value);
void keepExample(Session& session); // makes it the user's own work
// Hides the devices that the user never chose, for one that has real times.
void dropDefaultDevices(Session& session);

} // namespace rafter
