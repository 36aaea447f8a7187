#pragma once

#include "core/service/context.h"

namespace rafter {

// Opening and saving sessions. The command line and the window hold a Session only as an opaque
// handle, so only services can write to it.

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
// Opens the file for writing if possible. Otherwise opens it read-only and sets `whyReadOnly`.
OpenSession openSession(const std::filesystem::path& path, std::string& whyReadOnly);
OpenSession emptySession(const Environment& environment);

struct Example {
    std::string title;
    std::string resource;
};
std::vector<Example> allExamples(); // the first is what the window opens on
OpenSession exampleSession(const Example& example, const Environment& environment);

// The newest untitled session left by a program that crashed. Leftovers that hold no work are
// removed.
std::optional<SessionState> findUnsavedWork(const Environment& environment);
OpenSession
recoverSession(const std::filesystem::path& recoveryFile); // closing it removes the file

void saveSessionAs(Session& session, const std::filesystem::path& path);
void setRunNotes(Session& session, std::int64_t runId, const std::string& notes);
// Stores a display setting, such as the window's state. It does nothing in a read-only session.
void keepSetting(Session& session, const std::string& key, const std::string& value);
void keepExample(Session& session); // from now on it counts as the user's own work
// Hides the default devices, which the user never chose, to make room for one with real times.
void dropDefaultDevices(Session& session);

} // namespace rafter
