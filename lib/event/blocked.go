package event

// Blocked is something that the sandbox stopped.
type Blocked struct {
	Kind     string `json:"kind"`
	Target   string `json:"target"`
	ToolName string `json:"tool_name"`
	// Flag would allow it. It is empty for what only a person, or --no-sandbox, can allow.
	Flag string `json:"flag,omitempty"`
}

// The kinds of Blocked. The target is a path, a host or a tool.
const (
	BlockedRead    = "read"
	BlockedWrite   = "write"
	BlockedNetwork = "network"
	BlockedTool    = "tool"
)

// String says what was tried.
func (b Blocked) String() string {
	verbs := map[string]string{
		BlockedRead: "reading ", BlockedWrite: "writing ", BlockedNetwork: "reaching ", BlockedTool: "using ",
	}
	return verbs[b.Kind] + b.Target
}
