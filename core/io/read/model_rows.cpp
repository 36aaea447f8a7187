#include "core/io/read/model_rows.h"

#include "core/io/read/word_lists.h"

#include <map>

namespace rafter {

void expandModelRows(const ModelRows& model, const std::vector<Word>& words, ShapeList& list) {
    list.workloads = expandRows(model.rows, words);
    // The user's words multiply all rows of one operation alike.
    std::map<Operation, std::size_t> copies;
    for (std::size_t index = 0; index < model.rows.size(); ++index) {
        const Operation op = model.rows[index].line.op.value();
        if (!copies.contains(op))
            copies[op] = expandRows({model.rows[index]}, wordsFor(op, words)).size();
        list.layers.insert(list.layers.end(), copies[op], model.layers[index]);
    }
}

} // namespace rafter
