package text

import "slices"

// Union joins lists, keeping the first of each repeated entry.
func Union(lists ...[]string) []string {
	var union []string
	seen := map[string]bool{}
	for _, entry := range slices.Concat(lists...) {
		if !seen[entry] {
			seen[entry] = true
			union = append(union, entry)
		}
	}
	return union
}
