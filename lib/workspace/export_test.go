package workspace

// AtEachStep runs hook before each effect of a write, until the function that it returns is called.
func AtEachStep(hook func() error) (stop func()) {
	usual := checkpoint
	checkpoint = hook
	return func() { checkpoint = usual }
}
