// Package budget lets several processes spend from one sum. Each appends what it spends to the same file.
package budget

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"perclst/lib/config"
	"perclst/lib/fault"
)

const variable = "PERCLST_BUDGETS"

// Account is a budget as one spender knows it.
type Account struct {
	File    string         `json:"file"`
	Limit   config.Dollars `json:"limit"` // there is none unless it is positive
	Spender string         `json:"spender"`
}

// Inherited returns the accounts of the pipelines whose scripts started this process.
func Inherited() ([]Account, error) {
	encoded := os.Getenv(variable)
	if encoded == "" {
		return nil, nil
	}
	var accounts []Account
	if err := json.Unmarshal([]byte(encoded), &accounts); err != nil {
		return nil, fault.Errorf(fault.InvalidInput, "$%s is not as a pipeline set it: %v", variable, err)
	}
	return accounts, nil
}

// Environ returns the variable that makes a child spend from this account, and from those that we inherited.
func (a Account) Environ() (string, error) {
	accounts, err := Inherited()
	if err != nil {
		return "", err
	}
	encoded, err := json.Marshal(append(slices.Clip(accounts), a))
	return variable + "=" + string(encoded), err
}

// entry is one line of a ledger.
type entry struct {
	Spender string  `json:"spender"`
	USD     float64 `json:"usd"`
}

// Ledger is an open account.
type Ledger struct {
	Account

	mu      sync.Mutex
	file    *os.File
	unread  []byte // a line that is not whole yet
	total   float64
	spentBy map[string]float64
}

// Open opens an account whose file exists.
func (a Account) Open() (*Ledger, error) {
	file, err := os.Open(a.File)
	if err != nil {
		return nil, err
	}
	return &Ledger{Account: a, file: file, spentBy: map[string]float64{}}, nil
}

// OpenInherited passes over the account of a pipeline run that has been removed.
func OpenInherited() (ledgers []*Ledger, err error) {
	accounts, err := Inherited()
	if err != nil {
		return nil, err
	}
	for _, account := range accounts {
		ledger, err := account.Open()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		ledgers = append(ledgers, ledger)
	}
	return ledgers, nil
}

// Close frees the file.
func (l *Ledger) Close() error { return l.file.Close() }

// Spend adds to what has been spent. The line starts with a newline too, in case a full disk tore the last.
func (l *Ledger) Spend(usd float64) error {
	line, err := json.Marshal(entry{Spender: l.Spender, USD: usd})
	if err != nil {
		return err
	}
	writer, err := os.OpenFile(l.File, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = writer.WriteString("\n" + string(line) + "\n")
	return errors.Join(err, writer.Close())
}

// Balance is a budget at one moment.
type Balance struct {
	Limit, Spent config.Dollars
}

// Cap lowers a limit on cost to what is left.
func (b Balance) Cap(limit config.Dollars) config.Dollars {
	left := b.Limit - b.Spent
	if b.Limit > 0 && left > 0 && (limit <= 0 || left < limit) {
		return left
	}
	return limit
}

// Err is nil while there is money left.
func (b Balance) Err() error {
	if b.Limit <= 0 || b.Spent < b.Limit {
		return nil
	}
	return config.Reached("max_cost", b.Limit).WithHint("to go on, run the pipeline with a higher --max-cost")
}

// Balance reads what all have spent.
func (l *Ledger) Balance() (Balance, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	added, err := io.ReadAll(l.file)
	if err != nil {
		return Balance{}, err
	}
	l.unread = append(l.unread, added...)
	whole := bytes.LastIndexByte(l.unread, '\n') + 1
	for line := range bytes.Lines(l.unread[:whole]) {
		var e entry
		if json.Unmarshal(line, &e) == nil {
			l.total += e.USD
			l.spentBy[e.Spender] += e.USD
		}
	}
	l.unread = l.unread[whole:]
	return Balance{Limit: l.Limit, Spent: config.Dollars(l.total)}, nil
}

// SpentBy is one spender's part of the last Balance.
func (l *Ledger) SpentBy(spender string) float64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.spentBy[spender]
}

// Check fails if no money is left, or if that cannot be told.
func (l *Ledger) Check() error {
	balance, err := l.Balance()
	if err != nil {
		return err
	}
	return balance.Err()
}

// Meter returns a function to tell what one prompt has cost so far. That fails as Check does.
func (l *Ledger) Meter() func(totalUSD float64) error {
	charged := 0.0
	return func(totalUSD float64) error {
		if totalUSD <= charged {
			return nil
		}
		if err := l.Spend(totalUSD - charged); err != nil {
			return err
		}
		charged = totalUSD
		return l.Check()
	}
}
