package config

import (
	"encoding/json"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestWithTrustedChangesOnlyItsKey(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		space := func() string { return rapid.SampledFrom([]string{"", " ", "\r\n\t"}).Draw(t, "space") }
		members := rapid.SliceOfN(rapid.SampledFrom([]string{
			`"model":"{x}"`, `"trusted_projects":null`, `"TRUSTED_projects" : [ "a" ]`,
			`"display":{"trusted_projects":1}`,
		}), 0, 4).Draw(t, "members")
		document := space() + "{" + space()
		for i, member := range members {
			if i > 0 {
				document += ","
			}
			document += space() + member + space()
		}
		document += "}" + space()
		entries := rapid.SliceOfN(rapid.String(), 0, 3).Draw(t, "entries")

		var before, after struct {
			Model   string
			Display json.RawMessage
			Trusted []string `json:"trusted_projects"`
		}
		if err := json.Unmarshal([]byte(document), &before); err != nil {
			t.Fatal(err)
		}
		edited := withTrusted(document, entries)
		if err := json.Unmarshal([]byte(edited), &after); err != nil {
			t.Fatalf("%q: %v", edited, err)
		}
		if !slices.Equal(after.Trusted, entries) || after.Model != before.Model ||
			!slices.Equal(after.Display, before.Display) {
			t.Fatalf("%q became %q", document, edited)
		}
	})
}
