package claude

// EditingTools are the tools to deny an agent that must change no file.
var EditingTools = []string{"Write", "Edit", "NotebookEdit"}
