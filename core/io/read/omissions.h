#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace rafter {

// What a reader left out, gathered into one note for each reason.
class Omissions {
public:
    // A note lists only the first `placesListed` places for its reason.
    explicit Omissions(std::size_t placesListed = 5) : m_placesListed(placesListed) {}

    void add(const std::string& reason, std::string_view place);

    // As in "Skipped 2 rows (line 3, line 9): the time is missing."
    void appendTo(std::vector<std::string>& notes, std::string_view singular,
                  std::string_view plural, std::string_view opening = "Skipped") const;

private:
    struct Group {
        std::string reason;
        std::vector<std::string> places;
        std::size_t count = 0;
    };
    std::size_t m_placesListed;
    std::vector<Group> m_groups;
};

// Throws an InputError that states the problem and then the notes, which explain it.
[[noreturn]] void failWithNotes(const std::string& problem, const std::vector<std::string>& notes);

} // namespace rafter
