#include "core/io/read/omissions.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {

void Omissions::add(const std::string& reason, std::string_view place) {
    constexpr std::size_t mostReasons = 20;
    auto group = std::ranges::find(m_groups, reason, &Group::reason);
    if (group == m_groups.end() && m_groups.size() > mostReasons)
        --group;
    else if (group == m_groups.end())
        group = m_groups.insert(group, {m_groups.size() < mostReasons ? reason : "other reasons."});
    if (group->count++ < m_placesListed)
        group->places.push_back(elided(place, 80));
}

void Omissions::appendTo(std::vector<std::string>& notes, std::string_view singular,
                         std::string_view plural, std::string_view opening) const {
    for (const Group& group : m_groups)
        notes.push_back(fmt::format("{} {} {} ({}{}): {}", opening, group.count,
                                    group.count == 1 ? singular : plural,
                                    joinText(group.places, ", "),
                                    group.count > group.places.size() ? ", …" : "", group.reason));
}

void failWithNotes(const std::string& problem, const std::vector<std::string>& notes) {
    throw InputError(notes.empty() ? problem : problem + "\n" + joinText(notes, "\n"));
}

} // namespace rafter
