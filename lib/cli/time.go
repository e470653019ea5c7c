package cli

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Duration is a length of time as people write it: 90s, 1h30m, 30d, "2 weeks".
// In JSON a number is seconds. "off" and -1 make it negative.
type Duration time.Duration

const (
	day         = 24 * time.Hour
	maxDuration = 100 * 365 * day
)

// ParseDuration reads a Duration.
func ParseDuration(written string) (Duration, error) {
	rest := strings.ToLower(strings.Join(strings.Fields(written), ""))
	switch rest {
	case "off", "-1":
		return -1, nil
	case "0":
		return 0, nil
	}
	total := 0.0
	for {
		afterNumber := strings.TrimLeft(rest, "0123456789.")
		afterUnit := strings.TrimLeftFunc(afterNumber, unicode.IsLetter)
		number, err := strconv.ParseFloat(strings.TrimSuffix(rest, afterNumber), 64)
		unit := unitOf(strings.TrimSuffix(afterNumber, afterUnit))
		total += number * float64(unit)
		if err != nil || unit == 0 || total > float64(maxDuration) {
			return 0, fmt.Errorf("%q is not a length of time such as 90s, 30m, 12h or 30d", written)
		}
		if afterUnit == "" {
			return Duration(total), nil
		}
		rest = afterUnit
	}
}

// unitOf returns 0 for a word that is no unit of time.
func unitOf(word string) time.Duration {
	switch word {
	case "ms":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return day
	case "w", "week", "weeks":
		return 7 * day
	}
	return 0
}

// UnmarshalFlag implements flags.Unmarshaler.
func (d *Duration) UnmarshalFlag(value string) (err error) {
	*d, err = ParseDuration(value)
	return err
}

// UnmarshalJSON implements json.Unmarshaler.
func (d *Duration) UnmarshalJSON(data []byte) error {
	literal := string(data)
	switch literal {
	case "null":
		return nil
	case "-1":
		return d.UnmarshalFlag(literal)
	}
	var written string
	if err := json.Unmarshal(data, &written); err != nil { // not a string, so a number of seconds
		written = literal + "s"
	}
	return d.UnmarshalFlag(written)
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d Duration) String() string {
	if d < 0 {
		return "off"
	}
	return time.Duration(d).String()
}

// ParseDay reads a date in any spelling that has one meaning, and returns its first moment in local time.
func ParseDay(written string) (time.Time, error) {
	for _, layout := range []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2006年1月2日", "2 Jan 2006", "2 January 2006", "2-Jan-2006",
		"Jan 2 2006", "January 2 2006", "Jan 2, 2006", "January 2, 2006",
	} {
		if start, err := time.ParseInLocation(layout, strings.TrimSpace(written), time.Local); err == nil {
			return start, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a real date, or could mean two; write it as YYYY-MM-DD", written)
}
