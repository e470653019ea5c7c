package session

import (
	"bytes"
	"errors"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"perclst/lib/event"
	"perclst/lib/jsonline"
	"perclst/lib/jsonscan"
	"perclst/lib/sandbox"
)

// Decode reads the record that is stored under id. It goes by hand because encoding/json makes
// the listing of 10,000 records take two fifths more processor time.
func Decode(id string, data []byte) (*Record, error) {
	r := &Record{ID: id}
	s := jsonscan.New(bytes.TrimPrefix(data, byteOrderMark))
	for key := range s.Object() {
		switch string(key) {
		case "version":
			r.Version = s.Value().Int()
		case "name":
			r.Name = s.Value().String()
		case "created_at":
			_ = r.CreatedAt.UnmarshalText(s.Value().Inner()) // checked below
		case "updated_at":
			_ = r.UpdatedAt.UnmarshalText(s.Value().Inner())
		case "used_at":
			_ = r.UsedAt.UnmarshalText(s.Value().Inner())
		case "claude_session_id":
			r.ClaudeSessionID = s.Value().String()
		case "working_dir":
			r.WorkingDir = s.Value().String()
		case "project":
			r.Project = s.Value().String()
		case "workspace":
			r.Workspace = s.Value().String()
		case "worktree":
			r.Worktree = WorktreeState(s.Value().String())
		case "known_dir":
			r.KnownDir = s.Value().String()
		case "metadata":
			r.Metadata.decode(&s)
		case "first_prompt":
			r.FirstPrompt = s.Value().String()
		case "ancestor":
			r.Ancestor = s.Value().String()
		case "pending":
			r.Pending = s.Value().True()
		case "rewind_source_claude_session_id":
			r.RewindSource = s.Value().String()
		case "rewind_to_message_id":
			r.RewindTo = s.Value().String()
		case "cost_gap":
			r.CostGap = s.Value().True()
		case "unstarted":
			r.Unstarted = s.Value().True()
		default:
			r.decodeField(key, &s)
		}
	}
	if r.ClaudeSessionID == "" || r.ClaudeSessionID == r.RewindSource { // a rewind must not go on in its source
		r.ClaudeSessionID = id
	}
	if r.UpdatedAt.IsZero() {
		r.UpdatedAt = r.CreatedAt
	}
	switch err := s.End(); {
	case err != nil:
		return nil, err
	case r.CreatedAt.IsZero():
		return nil, errors.New("not a session record: it has no valid created_at")
	case !ValidID(r.ClaudeSessionID) || r.RewindSource != "" && !ValidID(r.RewindSource):
		return nil, errors.New("its claude_session_id is not an id")
	}
	return r, nil
}

func (m *Metadata) decode(s *jsonscan.Scanner) {
	for key := range s.Object() {
		switch string(key) {
		case "labels":
			m.Labels = s.Strings()
		case "status":
			m.Status = event.Status(s.Value().String())
		case "parent_session_id":
			m.ParentID = s.Value().String()
		}
	}
}

func (set *Settings) decodeField(key []byte, s *jsonscan.Scanner) {
	switch string(key) {
	case "procedure":
		set.Procedure = s.Value().String()
	case "model":
		set.Model = s.Value().String()
	case "effort":
		set.Effort = s.Value().String()
	case "allowed_tools":
		set.AllowedTools = s.Strings()
	case "disallowed_tools":
		set.DisallowedTools = s.Strings()
	case "always_allowed":
		set.AlwaysAllowed = s.Strings()
	case "edits_allowed_in":
		set.EditsAllowedIn = s.Value().String()
	case "sandbox":
		set.Sandbox = decodeGrants(s)
	case "foreign":
		set.Foreign = s.Value().True()
	case "first_prompt_hash":
		set.FirstPromptHash = s.Value().String()
	}
}

// decodeGrants takes any value for a sandbox, so that a damaged record does not set its agent free.
func decodeGrants(s *jsonscan.Scanner) *sandbox.Grants {
	grants := new(sandbox.Grants)
	for key := range s.Object() {
		switch string(key) {
		case "allow_domains":
			grants.AllowDomains = s.Strings()
		case "allow_write":
			grants.AllowWrite = s.Strings()
		}
	}
	return grants
}

// Encode returns the record as it is stored.
func (r *Record) Encode() []byte {
	stored := *r
	stored.Metadata.Labels = jsonline.List(r.Metadata.Labels)
	encoded, _ := jsonline.Marshal(stored) // only a year past 9999 fails, and Decode yields none
	return encoded
}

// splice carries the difference between two encodings into the stored text, keeping the fields that we do not know.
func splice(stored []byte, prefix string, before, after gjson.Result) ([]byte, error) {
	var err error
	for key := range before.ForEach {
		if after.Get(key.Str).Exists() {
			continue
		}
		stored, err = sjson.DeleteBytes(stored, prefix+key.Str)
		if err != nil {
			return nil, err
		}
	}
	for key, value := range after.ForEach {
		path := prefix + key.Str
		earlier, onDisk := before.Get(key.Str), gjson.GetBytes(stored, path)
		switch {
		case value.IsObject() && onDisk.IsObject():
			stored, err = splice(stored, path+".", earlier, value)
		case value.Raw != earlier.Raw || !onDisk.Exists():
			stored, err = sjson.SetRawBytes(stored, path, []byte(value.Raw))
		}
		if err != nil {
			return nil, err
		}
	}
	return stored, nil
}
