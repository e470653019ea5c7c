package transcript

// sieve looks for many short texts in one pass, by their last four bytes. Each
// has a bit in the answer; past 64 they share. A set bit means only "perhaps".
type sieve struct {
	accepts [256][4]uint64 // the texts that have this byte in each of the four places
	short   [4]uint64      // the texts that are too short to fill the place
}

func sieveBit(i int) uint64 { return 1 << (i % 64) }

func (s *sieve) add(i int, text []byte) {
	for place := range 4 {
		if at := len(text) - 4 + place; at >= 0 {
			s.accepts[text[at]][place] |= sieveBit(i)
			continue
		}
		s.short[place] |= sieveBit(i)
		for c := range s.accepts {
			s.accepts[c][place] |= sieveBit(i)
		}
	}
}

func (s *sieve) find(data []byte) uint64 {
	one, two, three, found := s.short[0], s.short[1], s.short[2], s.short[3] // matched so far, by length
	for _, c := range data {
		accepts := &s.accepts[c]
		one, two, three, found = accepts[0], one&accepts[1], two&accepts[2], found|three&accepts[3]
	}
	return found
}
