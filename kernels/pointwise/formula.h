/* A parsed formula: its terms in postfix order, which keeps the operands in the order typed. */
#ifndef GI_KERNELS_POINTWISE_FORMULA_H
#define GI_KERNELS_POINTWISE_FORMULA_H

#include "kernels/op.h"

enum {
    GI_FORMULA_DEPTH = 100,
    /* Each depth can hold two pending arguments, and a left operand for each of || && < + * ^. */
    GI_FORMULA_STACK = (GI_FORMULA_DEPTH + 1) * 8 + 1,
};

/* As the name of a field: the length of the series. No real field can be named so. */
#define GI_FRAME_COUNT "frame count"

struct gi_term {
    enum {
        GI_TERM_OPERAND,   /* gives `operand`; in a condition, `number`, spelt as `text` */
        GI_TERM_PLACE,     /* gives `opcode` of the formula's frames */
        GI_TERM_STATISTIC, /* gives `measure` of `operand` */
        GI_TERM_MAD,       /* gives the median absolute deviation of `operand` */
        GI_TERM_FIELD,     /* gives the field `text` of `operand`, which a condition lacks */
        GI_TERM_TEXT,      /* gives `text`; only in a condition */
        GI_TERM_OPERATION, /* applies `opcode` to the latest values */
    } kind;
    struct gi_operand operand;
    enum gi_opcode opcode;
    struct gi_measure measure;
    char *text; /* owned by the pipeline */
    double number;
};

struct gi_formula {
    struct gi_term *terms; /* owned by the pipeline */
    int term_count;
};

#endif
