package proc

import "slices"

// wrapperStays is false because sandbox-exec becomes the program that it starts.
const wrapperStays = false

func (c Command) wrap(rules []rule) (wrapper Command, release func(), err error) {
	c.Args = slices.Concat(seatbeltArgs(rules), []string{"--", c.Path}, c.Args)
	c.Path = "/usr/bin/sandbox-exec"
	return c, func() {}, nil
}
