package main

import (
	"regexp"
	"strconv"

	"perclst/lib/batch"
	"perclst/lib/disk"
	"perclst/lib/session"
	"perclst/lib/text"
	"perclst/lib/transcript"
)

type grepCommand struct {
	Tools      bool `long:"tools" description:"also search tool calls and their results"`
	IgnoreCase bool `short:"i" long:"ignore-case" description:"ignore letter case"`
	Fixed      bool `short:"F" long:"fixed-strings" description:"take PATTERN as plain text"`
	filterFlags
	output
}

type grepHit struct {
	SessionID string  `json:"session_id"`
	Name      *string `json:"name"`
	transcript.Match

	title string
}

func (c *grepCommand) run(a *app, args []string) error {
	source := args[0]
	if c.Fixed {
		source = regexp.QuoteMeta(source)
	}
	if c.IgnoreCase {
		source = "(?i)" + source
	}
	pattern, err := regexp.Compile("(?m)" + source)
	if err != nil {
		return a.line.Usagef("PATTERN: %v", err)
	}
	records, err := c.selected(a)
	if len(args) > 1 {
		records, err = a.sessions(args[1:])
	}
	if err != nil {
		return err
	}
	var hits []grepHit
	done, stop := a.progress("searching", int64(len(records)))
	err = batch.Ordered(records, func(r *session.Record) (matches []transcript.Match, err error) {
		f, err := a.Store.OpenTranscript(r)
		if err == nil {
			defer f.Close()
			f.Alone = len(records) > 1
			matches, err = f.Search(pattern, c.Tools)
		}
		if err != nil {
			a.Log.Warn("transcript_not_read", "%v", err)
		}
		return matches, nil
	}, func(r *session.Record, matches []transcript.Match) error {
		title := r.ShortID() // a name means another session in another project
		if done.Add(1); disk.SamePath(r.Workspace, a.Config.Checkout) {
			title = r.Title()
		}
		for _, match := range matches {
			hits = append(hits, grepHit{r.ID, text.OrNull(r.Name), match, title})
		}
		return nil
	})
	if stop(); err != nil {
		return err
	}
	if hits == nil && a.Log.Plain {
		a.Log.Notice("no_match", "Nothing matches.")
	}
	return table(a, hits, []string{"SESSION", "N", "IN", "TEXT"}, func(hit grepHit) []string {
		return []string{hit.title, strconv.Itoa(hit.Index), hit.Where, hit.Text}
	})
}
