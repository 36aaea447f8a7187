#include "app/gui/document/word_edits.h"

#include "core/workload/words.h"

namespace rafter::gui {

std::string wordsWithoutName(Workload workload) {
    workload.name.clear();
    return toWords(workload);
}

std::vector<Workload> keepingName(std::vector<Workload> workloads, const Workload& original) {
    for (Workload& workload : workloads) {
        if (workload.name.empty())
            workload.name = original.name;
    }
    return workloads;
}

std::vector<Workload> withWord(const Workload& workload, const std::string& key,
                               const std::string& value) {
    WordLine line = toWordLine(workload);
    std::erase_if(line.words, [&](const Word& word) { return word.key == key; });
    if (!value.empty())
        line.words.push_back({key, value});
    return expandWords(line);
}

} // namespace rafter::gui
