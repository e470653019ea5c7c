package secret

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

// In these examples, what stands in «» must go and all else must stay.
var examples = []string{
	// Names.
	"DB_PASS=«correct-horse-9» next", "export PGPASSWORD=«postgres»", "BROKER_APP_KEY_LIVE=«{x12}»",
	"SECRET_KEY_BASE=«{x64}»", "MYSQL_PWD=«tiger»", "API_TOKEN='«plainword»'",
	"A_SECRET=«one-1»\r\nB_SECRET=«two-2»\r\n",
	"db:\n  password: «swordfish»\n  user: app", "password = «p@ss!word»", `{"client_secret": "«two words»"}`,
	`{\"password\":\"«swordfish»\",\"user\":\"me\"}`, `const apiKey: string = "«abc123»";`, `token := "«{x16}»"`,
	`'password' => '«swordfish»',`, `config["api_key"] = "«{x20}»"`, "<password>«swordfish»</password>",
	"login --password «swordfish» --verbose", "run --api-key=«abc123» now", "Server=db;Password=«swordfish»",
	"https://example.com/a?token=«abcdef»&page=2", "https://example.com/a?v=1&X-Amz-Signature=«{x64}»&b=2",
	"the password is «hunter22», I think", "my API key is «{x32}».", "**API key**: «{x8}-{x4}-{x4}-{x4}-{x12}»",
	"machine example.com login me password «hunter22»", "- name: DB_PASSWORD\n  value: «swordfish»",
	`header.Set("X-Api-Key", "«{x32}»")`, "//example.com/:_authToken=«{x8}-{x4}-{x4}-{x4}-{x12}»",
	"aws_secret_access_key = «{b40}»", "key: «{x32}»", "password: «123456»", `password: "«$2b$12${a53}»"`,

	// Headers and addresses.
	"> Authorization: token «{x40}»\n> Accept: */*", `curl -H "Authorization: Basic «dTpw»" example.com`,
	"proxy-authorization: «{x32}»", `Authorization: Digest «username="me", response="{x32}"»`, "Bearer «{x32}»",
	"Cookie: «theme=dark; sid=abc»\nHost: example.com", "curl -H 'Cookie: «sid=abc»' example.com",
	"Set-Cookie: «sid={x16}; HttpOnly»", "PRIVATE-TOKEN: «abc-def-ghi»", "X-Auth-Key: «{x37}»",
	"redis://:«p@ss»@db:6379/0", "curl -u me:«swordfish» example.com", "https://example.com/v2/«{a32}»",

	// Looks.
	"\x1b[32m«{a40}»\x1b[0m", "鍵は«{a40}»です", "It is «{a40}». Next", "/tmp/«ghp_{a36}»/file",
	"«-----BEGIN EC PRIVATE KEY-----\n{b64}\nAb==\n-----END EC PRIVATE KEY-----» after",
	"cut: «-----BEGIN PRIVATE KEY-----\n{b64}\nAb»",

	// Code and prose.
	"token := next()", "max_tokens: 100", "key={item.id}", "MAX_TOKENS=100000", `key="header"`, "token = tokens[0]",
	"password: string;", "def login(user, password=None):", "connect(password=password, token=self.token)",
	`api_key = os.environ["API_KEY"]`, "const token = await getToken();", "secret: process.env.SECRET,",
	"TOKEN=$FROM_THE_ENVIRONMENT", "TOKEN=$(cat file)", "token: ${{ secrets.GITHUB_TOKEN }}", "API_KEY=<your key>",
	`if token == "identifier" {`, `token_type: "bearer"`, "PASSWORD_FILE=/run/secrets/db", "PWD=/home/me/project",
	"Authorization: `Bearer ${token}`", "Authorization: only admins may do this", "cookie: req.headers.cookie,",
	`print("password: " + typed + ".")`, "The password is wrong.", "--- PASS: TestLogin (0.01s)", "id-token: write",
	"masterSecret *tls13.MasterSecret", `grantToken = "refresh_token"`, "postgres://me:${PASSWORD}@db",
	`strings.HasPrefix(s, "-----BEGIN PRIVATE KEY-----") && more`, "author: someone42", "primary_key=True",

	// Hashes, ids, identifiers, paths and images.
	"commit {x40}", "\x1b[33m{x40}\x1b[m", "{x8}-{x4}-{x4}-{x4}-{x12}", "image@sha256:{x64}", "0x{x40}",
	"v1.2-3-g{x40}",
	"build-{x40}", "cache_key: {x32}", `"integrity": "sha512-{b86}=="`, "example.com/m v1.0.0/go.mod h1:{b43}=",
	"toolu_01{a22}", "msg_01{a22}", `{"id": "{a24}"}`, "01HZ{u22}", `"signature":"{b200}"`,
	"TestParseHTTP2ServerPushPromiseFrame", "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "convertUTF16ToUTF8WithBOM",
	"task-runner-configuration", alphanumeric, "/var/folders/zz/{l30}/T/file", "src/assets/index-{a20}.js",
	"https://example.com/document/d/{w44}/edit", "/nix/store/{l32}-hello", "data:image/png;base64,{b400}",
	"iVBORw0KGgo{b400}",
}

var toHide = regexp.MustCompile(`«[^»]*»`)

func TestWhatGoesAndWhatStays(t *testing.T) {
	for _, example := range examples {
		marked, _ := fill(rand.New(rand.NewPCG(2, 2)), example)
		text := strings.NewReplacer("«", "", "»", "").Replace(marked)
		want := toHide.ReplaceAllLiteralString(marked, Mark)
		if got := Hide(text); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
		if got := Hide(want); got != want {
			t.Errorf("a second pass made %q of %q", got, want)
		}
	}
}

func TestAFieldsNameCounts(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"password", "two words", Mark},
		{"Db-Password", "1234", Mark},
		{"apiKey", "abcdef", Mark},
		{"token", "plainword", Mark},
		{"webhook_secret", "plainword", Mark},
		{"key", "{x32}", Mark},
		{"Authorization", "Bearer plainword", "Bearer " + Mark},
		{"cookie", "sid=1; b=2", Mark},
		{"id", "ghp_{a36}", Mark},
		{"text", "{a32}", Mark},
		{"key", "ArrowDown", ""},
		{"issueKey", "PROJ-1234", ""},
		{"max_tokens", "100000", ""},
		{"token", "${TOKEN}", ""},
		{"keyword", "anything", ""},
		{"key_file", "deploy.pem", ""},
		{"taskId", "{a32}", ""},
	} {
		text, _ := fill(rand.New(rand.NewPCG(3, 3)), c.text)
		if c.want == "" {
			c.want = text
		}
		if got := HideField(c.name, text); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

// Whatever the input, nothing panics, no character is split, and only a Mark is ever added.
func FuzzHide(f *testing.F) {
	for _, example := range examples {
		text, _ := fill(rand.New(rand.NewPCG(4, 4)), example)
		f.Add("token", strings.NewReplacer("«", "", "»", "").Replace(text))
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		hidden := HideField(name, text)
		if utf8.ValidString(text) && !utf8.ValidString(hidden) {
			t.Fatalf("%q is not UTF-8", hidden)
		}
		rest := text
		for kept := range strings.SplitSeq(hidden, Mark) {
			var found bool
			_, rest, found = strings.Cut(rest, kept)
			if !found {
				t.Fatalf("%q is not a part of %q", kept, text)
			}
		}
	})
}
