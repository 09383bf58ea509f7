/* A non-cryptographic 64-bit hash. Start from 0. Resume records store it: never change it. */
#ifndef GI_CORE_BASE_HASH_H
#define GI_CORE_BASE_HASH_H

#include "kernels/common.h"

/* The mixing steps are those of SplitMix64. */
static inline uint64_t gi_hash_number(uint64_t hash, uint64_t number)
{
    hash = hash * 0x9e3779b97f4a7c15 + number + 1;
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
    return hash ^ hash >> 31;
}

static inline uint64_t gi_hash_string(uint64_t hash, const char *string)
{
    do
        hash = gi_hash_number(hash, (unsigned char)*string);
    while (*string++);
    return hash;
}

#endif
