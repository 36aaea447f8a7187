#include "core/base/files.h"
#include "core/io/read/tensor/mapped_file.h"
#include "core/io/read/tensor/npy.h"
#include "core/quant/buffers.h"
#include "tests/observer/npy_files.h"
#include "tests/support/support.h"

namespace rafter {
namespace {

std::vector<float> floatsIn(const NpyArray& array) {
    std::vector<std::byte> storage;
    std::vector<float> values(array.elements());
    decodeValues(DataType::Fp32, elementsAs(array, DataType::Fp32, storage).data(), values);
    return values;
}

std::string npyError(const std::string& contents) {
    return test::inputErrorOf([&] { parseNpy(contents, "x.npy"); });
}

// NumPy wrote each from arange(24).reshape(2, 3, 4) / 4 - 1.
TEST(Npy, ReadsEveryVersionOrderAndWidthThatNumPyWrites) {
    std::vector<float> expected(24);
    for (int index = 0; index < 24; ++index)
        expected[index] = static_cast<float>(index) / 4 - 1;
    int files = 0;
    for (const auto& entry : std::filesystem::directory_iterator(test::dataPath("npy"))) {
        SCOPED_TRACE(entry.path());
        const MappedFile file(entry.path());
        const NpyArray array = parseNpy(file.contents(), "x.npy");
        EXPECT_THAT(array.shape, testing::ElementsAre(2, 3, 4));
        EXPECT_EQ(floatsIn(array), expected);
        ++files;
    }
    EXPECT_EQ(files, 6);
}

TEST(Npy, NativeElementsAreNotCopied) {
    const MappedFile file(test::dataPath("npy/f4_little_c_v1.npy"));
    std::vector<std::byte> storage;
    const auto elements = elementsAs(parseNpy(file.contents(), "x.npy"), DataType::Fp32, storage);
    EXPECT_EQ(static_cast<const void*>(elements.data()), file.contents().data() + 128);
    EXPECT_TRUE(storage.empty());
}

TEST(Npy, ReadsScalarsEmptyArraysAndOtherWritersHeaders) {
    const std::vector<float> one = {1.5};
    EXPECT_EQ(floatsIn(parseNpy(test::npyOfFloats("", one), "x.npy")), one);
    EXPECT_EQ(parseNpy(test::npyOfFloats("3, 0", {}), "x.npy").elements(), 0);
    const std::string reordered =
        test::npyContents(R"({"shape":(1L,2L),"fortran_order":True,"descr":"f2"})", "abcdef", 2);
    EXPECT_THAT(parseNpy(reordered, "x.npy").shape, testing::ElementsAre(1, 2));
    EXPECT_EQ(parseNpy(reordered, "x.npy").trailingBytes, 2U);
}

TEST(Npy, EveryTruncationIsReported) {
    const std::string whole = readFile(test::dataPath("npy/f8_big_fortran_v3.npy"));
    for (std::size_t size = 1; size < whole.size(); ++size)
        EXPECT_THAT(npyError(whole.substr(0, size)), testing::StartsWith("x.npy: it is truncated"));
}

TEST(Npy, SaysWhatIsWrongWithOtherFiles) {
    const auto withHeader = [](const char* header) { return test::npyContents(header, ""); };
    const std::pair<std::string, const char*> cases[] = {
        {"", "empty"},
        {"m,n,k\n1,2,3\n", "not a .npy file"},
        {"PK\3\4", "archive"},
        {test::npyContents("{}", "", 4), "version is 4"},
        {withHeader("{'descr': '<i8', 'fortran_order': False, 'shape': ()}"), "'<i8', not float"},
        {withHeader("{'descr': '<f16', 'fortran_order': False, 'shape': ()}"), "'<f16', not float"},
        {withHeader("{'descr': [('a', '<f4')]}"), "records"},
        {withHeader("{'descr': '<f4', 'shape': ()}"), "lacks 'fortran_order'"},
        {test::npyOfFloats("-1,", {}), "expected an extent"},
        {test::npyOfFloats("4294967296, 4294967296", {}), "larger than any file"}};
    for (const auto& [contents, message] : cases)
        EXPECT_THAT(npyError(contents), testing::HasSubstr(message));
}

} // namespace
} // namespace rafter
