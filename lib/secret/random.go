package secret

// followers has, for each letter, those that often follow it in the words of English and of programs.
var followers = [26]string{
	"bcdfgiklmnprstuvy",   // a
	"aeilorsuy",           // b
	"acehiklorstuy",       // c
	"adeilorsuy",          // d
	"acdefgilmnpqrstvwxy", // e
	"adefilorstu",         // f
	"aehinorsu",           // g
	"aeiortu",             // h
	"abcdefglmnoprstvxz",  // i
	"s",                   // j
	"eis",                 // k
	"adefilostuy",         // l
	"abeimopstu",          // m
	"acdefgiklmnostuvy",   // n
	"abcdfgiklmnoprstuvw", // o
	"aehiloprstu",         // p
	"u",                   // q
	"acdefgiklmnorstuvwy", // r
	"acehilnopstuy",       // s
	"acdefhilmoprstuwxy",  // t
	"abcefgilmnprst",      // u
	"aei",                 // v
	"aehinors",            // w
	"eipt",                // x
	"npst",                // y
	"e",                   // z
}

// The evidence that two neighbours give. Each is roughly the logarithm of how
// much likelier such a pair is in random text than in an identifier.
const (
	oddLetters     = 4
	letterAndDigit = 4
	strayCapital   = 5 // after a small letter, where it starts no word
	newWord        = 0
	usualCapitals  = -1 // an acronym among small letters
	usualLetters   = -3
	separator      = -3

	// convincing is the evidence at which text is taken for random.
	convincing = 32
)

var usualPairs = func() (pairs [26][26]bool) {
	for first, list := range followers {
		for _, second := range list {
			pairs[first][second-'a'] = true
		}
	}
	return pairs
}()

// evidence weighs the character of word at i with the one before it.
func evidence(word string, i int, mixedCase bool) int {
	a, b := word[i-1], word[i]
	switch {
	case digits[a] && digits[b]:
		return 0
	case a == b || a+1 == b: // padding, or an alphabet
		return usualLetters
	case digits[a] || digits[b]:
		return letterAndDigit
	case lowers[a] && uppers[b] && lowers[at(word, i+1)] && lowers[at(word, i+2)]:
		return newWord
	case lowers[a] && uppers[b]:
		return strayCapital
	case !usualPairs[(a|0x20)-'a'][(b|0x20)-'a']:
		return oddLetters
	case mixedCase && uppers[b]:
		return usualCapitals
	}
	return usualLetters
}

// randomness is the evidence of the most random stretch of text, so that a readable prefix takes nothing from it.
// Hexadecimal parts give none: they are as likely to be hashes.
func randomness(text string) int {
	best, running := 0, 0
	for start := 0; start < len(text); {
		end := alnums.skip(text, start)
		if word := text[start:end]; !isHex(word) {
			mixedCase := lowers.any(word)
			for i := 1; i < len(word); i++ {
				running = max(0, running+evidence(word, i, mixedCase))
				best = max(best, running)
			}
		}
		running = max(0, running+separator)
		start = end + 1
	}
	return best
}

// isHex allows for a prefix such as the 0x of a number or the g of git describe.
func isHex(word string) bool {
	if startsWithAny(word, "0x", "0X") {
		return hexDigits.all(word[2:])
	}
	return len(word) > 6 && hexDigits.all(word[1:]) || len(word) > 3 && hexDigits.all(word)
}

// longestWord returns the longest stretch of letters and digits.
func longestWord(text string) span {
	var longest span
	for start := 0; start < len(text); {
		end := alnums.skip(text, start)
		if end-start > longest.len() {
			longest = span{start, end}
		}
		start = end + 1
	}
	return longest
}

func (s span) len() int { return s.end - s.start }

func isUUID(text string) bool {
	return len(text) == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-' &&
		hexDigits.all(text[:8]) && hexDigits.all(text[24:])
}
