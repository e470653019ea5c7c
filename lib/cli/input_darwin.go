package cli

// bytesWaiting is the request FIONREAD, which x/sys does not name here.
const bytesWaiting = 0x4004667f
