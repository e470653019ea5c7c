package proc

import "slices"

// wrapperStays is false because sandbox-exec becomes the program that it starts.
const wrapperStays = false

func (c Command) wrap(rules []rule) (wrapper Command, release func(), err error) {
	c.Args = slices.Concat(seatbeltArgs(rules), []string{"--", c.Path}, c.Args)
	c.Path = "/usr/bin/sandbox-exec"
	return c, func() {}, nil
}

// HoldPlaces has nothing to do, because Seatbelt also protects a path that does not exist.
func (s *Sandbox) HoldPlaces() (release func(), err error) { return func() {}, nil }

// RemovePlaceholder has nothing to do, because there are none.
func RemovePlaceholder(string) {}
