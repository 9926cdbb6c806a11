# packaging/build-tarball fills in the address and the checksum.
class Alexandria < Formula
  desc "Private, searchable memory for Claude: a watched folder served over MCP"
  url "@URL@"
  sha256 "@SHA256@"
  license any_of: ["MIT", "Apache-2.0"]

  depends_on "rust" => :build
  depends_on "poppler"
  depends_on "tesseract"
  depends_on "tesseract-lang"

  def install
    system "cargo", "install", *std_cargo_args
    system bin/"alexandria", "manual", "manual"
    man1.install Dir["manual/*.1"]
    bash_completion.install "manual/alexandria.bash" => "alexandria"
    zsh_completion.install "manual/_alexandria"
    fish_completion.install "manual/alexandria.fish"
    pkgshare.install "packaging/config.toml"
    doc.install Dir["docs/*.md"]
  end

  def caveats
    <<~EOS
      To run Alexandria from boot, with nobody logged in:
        sudo alexandria service install --corpus ~/Alexandria
      Use that or `brew services`, not both. After an upgrade:
        sudo alexandria service restart
    EOS
  end

  service do
    run macos: [opt_bin/"alexandria", "serve", "--log-file", "~/Library/Logs/Alexandria/alexandria.log"],
        linux: [opt_bin/"alexandria", "serve"]
    keep_alive true
    process_type :interactive
  end

  test do
    (testpath/"notes/tides.md").write "# Tides\nThe harbour dries at low water.\n"
    (testpath/"config.toml").write "corpus = \"notes\"\ndata_dir = \"data\"\n"
    assert_match "tides.md", shell_output("#{bin}/alexandria --config #{testpath}/config.toml search harbour")
  end
end
