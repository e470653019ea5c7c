package config

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"perclst/lib/cli"
	"perclst/lib/fault"
)

// Limits end a run early. Zero is "not set here", and a negative value is off.
//
//nolint:lll // a tag cannot be wrapped
type Limits struct {
	MaxMessages      int          `json:"max_messages,omitempty" long:"max-messages" value-name:"N" base:"10" nonzero:"true" description:"stop and summarise past N messages"`
	MaxContextTokens int          `json:"max_context_tokens,omitempty" long:"max-context-tokens" value-name:"N" base:"10" nonzero:"true" description:"stop and summarise past N tokens of context"`
	MaxCost          Dollars      `json:"max_cost,omitempty" long:"max-cost" value-name:"USD" description:"stop once this much is spent"`
	Timeout          cli.Duration `json:"timeout,omitempty" long:"timeout" value-name:"TIME" nonzero:"true" description:"stop after this long, such as 30m"`
	IdleTimeout      cli.Duration `json:"idle_timeout,omitempty" long:"idle-timeout" value-name:"TIME" nonzero:"true" description:"stop if nothing happens for this long"`
	WaitOnLimit      cli.Duration `json:"wait_on_limit,omitempty" long:"wait-on-limit" value-name:"TIME" nonzero:"true" description:"wait up to this long at a usage limit or an overload"`
	// BackgroundWait is a pointer because 0 means something here.
	BackgroundWait *cli.Duration `json:"background_wait,omitempty" long:"background-wait" value-name:"TIME" description:"wait up to this long for a background command (default 30m)"`
}

// DefaultLimits returns the limits of a run that sets none.
func DefaultLimits() Limits {
	const off = -1
	return Limits{
		MaxMessages: off, MaxContextTokens: off, MaxCost: off, Timeout: off, IdleTimeout: off, WaitOnLimit: off,
		BackgroundWait: new(cli.Duration(30 * time.Minute)),
	}
}

// Over returns l with what it does not set taken from base.
func (l Limits) Over(base Limits) Limits {
	return Limits{
		MaxMessages:      cmp.Or(l.MaxMessages, base.MaxMessages),
		MaxContextTokens: cmp.Or(l.MaxContextTokens, base.MaxContextTokens),
		MaxCost:          cmp.Or(l.MaxCost, base.MaxCost),
		Timeout:          cmp.Or(l.Timeout, base.Timeout),
		IdleTimeout:      cmp.Or(l.IdleTimeout, base.IdleTimeout),
		WaitOnLimit:      cmp.Or(l.WaitOnLimit, base.WaitOnLimit),
		BackgroundWait:   cmp.Or(l.BackgroundWait, base.BackgroundWait),
	}
}

func (l *Limits) keys() []key {
	return []key{
		{name: "limits.max_messages", value: &l.MaxMessages, widens: loosens(l.MaxMessages)},
		{name: "limits.max_context_tokens", value: &l.MaxContextTokens, widens: loosens(l.MaxContextTokens)},
		{name: "limits.max_cost", value: &l.MaxCost, widens: loosens(l.MaxCost)},
		{name: "limits.timeout", value: &l.Timeout, widens: loosens(l.Timeout)},
		{name: "limits.idle_timeout", value: &l.IdleTimeout, widens: loosens(l.IdleTimeout)},
		{name: "limits.wait_on_limit", value: &l.WaitOnLimit},
		{name: "limits.background_wait", value: &l.BackgroundWait},
	}
}

// loosens lets any project tighten a limit of the user's, but only a trusted one lift it.
func loosens[T int | Dollars | cli.Duration](limit T) func(gjson.Result) bool {
	return func(written gjson.Result) bool {
		var value T
		return json.Unmarshal([]byte(written.Raw), &value) == nil && limit > 0 && (value <= 0 || value > limit)
	}
}

// Fields points to each limit by its key.
func (l *Limits) Fields() map[string]any {
	fields := map[string]any{}
	for _, k := range l.keys() {
		fields[strings.TrimPrefix(k.name, "limits.")] = k.value
	}
	return fields
}

// Dollars is a limit on cost. It cannot be written as 0, which would mean none.
type Dollars float64

// UnmarshalFlag implements flags.Unmarshaler.
func (d *Dollars) UnmarshalFlag(written string) error {
	amount, err := strconv.ParseFloat(strings.TrimPrefix(written, "$"), 64)
	if err != nil || amount != -1 && (amount <= 0 || amount > 1e9 || math.IsNaN(amount)) {
		return errors.New("must be an amount above 0, such as 2.50, or -1 for no limit")
	}
	*d = Dollars(amount)
	return nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (d *Dollars) UnmarshalJSON(written []byte) error {
	if string(written) == "null" {
		return nil
	}
	return d.UnmarshalFlag(strings.Trim(string(written), `"`))
}

// Reached is the error of a run that a limit ended. key is the limit's name in the config.
func Reached(key string, value any) *fault.Error {
	code := fault.LimitReached
	if strings.HasSuffix(key, "timeout") {
		code = fault.Timeout
	}
	failure := fault.Errorf(code, "stopped at the limit %s (%v)", key, value)
	failure.Limit = key
	return failure
}

// Deadline ends ctx when the timeout, if there is one, runs out.
func (l Limits) Deadline(ctx context.Context) (context.Context, context.CancelFunc) {
	if l.Timeout <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, time.Duration(l.Timeout), Reached("timeout", l.Timeout))
}
