/* LLVM's SPIR-V back end hands integers to OpAny and OpAll, which take only booleans. */

#define OCLC_FOLD(name, op, type)                                                      \
    static int __attribute__((overloadable)) name(type v) { return v < 0; }            \
    static int __attribute__((overloadable)) name(type##2 v) { return name(v.x) op name(v.y); } \
    static int __attribute__((overloadable)) name(type##3 v) { return name(v.xy) op name(v.z); } \
    OCLC_HALVE(name, op, type##4) OCLC_HALVE(name, op, type##8) OCLC_HALVE(name, op, type##16)
#define OCLC_HALVE(name, op, type) \
    static int __attribute__((overloadable)) name(type v) { return name(v.lo op v.hi); }
#define OCLC_FOLDS(type) OCLC_FOLD(oclc_any_sign, |, type) OCLC_FOLD(oclc_all_signs, &, type)

OCLC_FOLDS(char)
OCLC_FOLDS(short)
OCLC_FOLDS(int)
OCLC_FOLDS(long)

#define any(...) oclc_any_sign(__VA_ARGS__)
#define all(...) oclc_all_signs(__VA_ARGS__)
