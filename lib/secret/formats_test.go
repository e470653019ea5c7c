package secret

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var alphabets = map[string]string{
	"d": decimal, "x": decimal + "abcdef", "l": lowerLetters + decimal, "u": upperLetters + decimal,
	"z": upperLetters + "234567", "a": alphanumeric, "w": alphanumeric + "_-", "b": alphanumeric + "+/",
	"e": lowerLetters + upperLetters,
}

// formats are the shapes that vendors give their keys. {a36} is 36 random characters of alphabet a.
// Keys that cannot be told from a hash or a UUID come with the name that their vendor's manual gives them.
var formats = map[string]string{
	"Anthropic":           "sk-ant-api03-{w93}AA",
	"OpenAI":              "sk-proj-{w156}",
	"OpenRouter":          "sk-or-v1-{x64}",
	"Groq":                "gsk_{a52}",
	"Hugging Face":        "hf_{e34}",
	"Replicate":           "r8_{a37}",
	"Perplexity":          "pplx-{a48}",
	"xAI":                 "xai-{a80}",
	"GitHub":              "ghp_{a36}",
	"GitHub fine-grained": "github_pat_{a22}_{a59}",
	"GitLab":              "glpat-{w20}",
	"npm":                 "npm_{a36}",
	"PyPI":                "pypi-AgEIcHlwaS5vcmc{w70}",
	"RubyGems":            "rubygems_{x48}",
	"Docker Hub":          "dckr_pat_{w27}",
	"AWS key id":          "AKIA{z16}",
	"AWS secret":          "{b40}",
	"AWS session":         "IQoJb3JpZ2luX2Vj{b300}==",
	"Google API":          "AIza{w35}",
	"Google OAuth":        "ya29.{w120}",
	"Google client":       "GOCSPX-{w28}",
	"Azure storage":       "AccountKey={b86}==",
	"Azure client":        "{a3}8Q~{w34}",
	"DigitalOcean":        "dop_v1_{x64}",
	"Cloudflare":          "{w40}",
	"Heroku":              "HEROKU_API_KEY={x8}-{x4}-{x4}-{x4}-{x12}",
	"Netlify":             "nfp_{a36}",
	"Supabase":            "sbp_{x40}",
	"PlanetScale":         "pscale_tkn_{w43}",
	"Databricks":          "dapi{x32}",
	"Vault":               "hvs.{w90}",
	"Terraform":           "{a14}.atlasv1.{a67}",
	"Doppler":             "dp.pt.{a43}",
	"Stripe":              "sk_live_{a24}",
	"Stripe webhook":      "whsec_{a32}",
	"Shopify":             "shpat_{x32}",
	"Square":              "sq0atp-{w22}",
	"Slack":               "xoxb-{d12}-{d13}-{a24}",
	"Slack webhook":       "https://hooks.slack.com/services/T0/B0/{a24}",
	"Discord":             "M{a25}.{w6}.{w38}",
	"Telegram":            "110201543:AA{w33}",
	"Twilio":              "SK{x32}",
	"SendGrid":            "SG.{w22}.{w43}",
	"Mailgun":             "key-{x32}",
	"Datadog":             "DD-API-KEY: {x32}",
	"Sentry":              "https://{x32}@sentry.example/1",
	"Linear":              "lin_api_{a40}",
	"Notion":              "ntn_{d11}{a35}",
	"JWT":                 "eyJhbGciOiJIUzI1NiJ9.eyJ{w60}.{w43}",
	"age":                 "AGE-SECRET-KEY-1{u58}",
}

var placeholder = regexp.MustCompile(`\{([a-z])(\d+)\}`)

// fill returns a made-up text of this format, and its random parts.
func fill(random *rand.Rand, format string) (text string, parts []string) {
	text = placeholder.ReplaceAllStringFunc(format, func(match string) string {
		alphabet := alphabets[match[1:2]]
		length, _ := strconv.Atoi(match[2 : len(match)-1])
		part := make([]byte, length)
		for i := range part {
			part[i] = alphabet[random.IntN(len(alphabet))]
		}
		parts = append(parts, string(part))
		return string(part)
	})
	return text, parts
}

// leaks reports whether eight characters in a row are left of any part.
func leaks(text string, parts []string) bool {
	for _, part := range parts {
		for i := 0; i+8 <= len(part); i++ {
			if strings.Contains(text, part[i:i+8]) {
				return true
			}
		}
	}
	return false
}

func TestRecallOnPublicFormats(t *testing.T) {
	const each = 1000
	places := []string{"%s", "it printed %s and stopped.", "first\n%s\nlast", `["%s"]`, `line\n%s\n`}
	if len(formats) != 50 {
		t.Fatalf("the manual speaks of 50 formats, not %d", len(formats))
	}
	missedInAll := 0
	for vendor, format := range formats {
		random := rand.New(rand.NewPCG(1, uint64(len(format))))
		missed := 0
		for i := range each {
			key, parts := fill(random, format)
			if leaks(Hide(fmt.Sprintf(places[i%len(places)], key)), parts) {
				missed++
			}
		}
		if missed > 0 {
			t.Logf("%s: missed %d of %d", vendor, missed, each)
		}
		if missed > each/20 {
			t.Errorf("%s is missed too often", vendor)
		}
		missedInAll += missed
	}
	t.Logf("missed %d of %d", missedInAll, each*len(formats))
	if missedInAll > each*len(formats)/200 {
		t.Error("recall is below 99.5%")
	}
}
