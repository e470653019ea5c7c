package tty

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestDraftEditsAlikeHoweverTheKeysAreSplit(t *testing.T) {
	const keys = "junk\x15日本語x\x7f \x1b[1;5Dwrong \x17two\rsecond\rhalf"
	for cut := range len(keys) {
		synctest.Test(t, func(t *testing.T) {
			var d Draft
			d.Type(keys[:cut])
			d.Type(keys[cut:])
			time.Sleep(time.Minute)
			if message := d.Take(); message != "日本語 two\nsecond" || d.Line() != "half" || !d.InUse() {
				t.Errorf("cut at %d: took %q, and left %q", cut, message, d.Line())
			}
		})
	}
}

func FuzzDraftHoldsNoControlKeys(f *testing.F) {
	f.Add("a\x1b[Ab\x1b\x00\xff\x17c")
	f.Fuzz(func(t *testing.T, keys string) {
		var d Draft
		d.Type(keys)
		for _, r := range d.Line() {
			if r < ' ' && r != '\t' {
				t.Errorf("the line holds %q", r)
			}
		}
	})
}
