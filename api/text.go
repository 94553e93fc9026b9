package api

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Count spells "1 task" or "2 tasks".
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Suggest returns "; did you mean X?" for the known word that is nearest to a
// mistyped one, or nothing when none is near.
func Suggest(word string, known []string) string {
	const longestWord = 256
	if len(word) > longestWord {
		return ""
	}
	best, bestDistance := "", max(2, len(word)/3)+1
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if strings.HasSuffix(candidate, "."+word) {
			distance = 1
		}
		if distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}

const maxNameBytes = 1024

// CheckName refuses text that is too long for a name or holds control characters.
func CheckName(field, name string) error {
	if len(name) > maxNameBytes {
		return Invalid(field, "is %d bytes long; the limit is %d", len(name), maxNameBytes)
	}
	if strings.ContainsFunc(name, unicode.IsControl) {
		return Invalid(field, "%q holds a control character", name)
	}
	return nil
}
