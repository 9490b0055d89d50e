"""A throwaway WordPress on the loopback address, from Debian's packages."""

import getpass
import json
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

SOURCE = Path("/usr/share/wordpress")
MARIADB = shutil.which("mariadbd") or shutil.which("/usr/sbin/mariadbd")
IS_INSTALLED = bool(SOURCE.is_dir() and MARIADB and shutil.which("php"))

# In place of Debian's wp-config.php, which reads /etc.
CONFIG = """<?php
define('ABSPATH', '%(source)s/');
define('WP_CONTENT_DIR', __DIR__ . '/content');
define('DB_HOST', 'localhost:' . __DIR__ . '/socket');
define('DB_NAME', 'wordpress');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', '%(url)s');
define('WP_SITEURL', '%(url)s');
define('WP_ENVIRONMENT_TYPE', 'local');
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('DISABLE_WP_CRON', true);
$table_prefix = 'wp_';
function wp_mail() {}
require ABSPATH . 'wp-settings.php';
"""
INSTALL = """<?php
$server = new mysqli('localhost', 'root', '', '', 0, __DIR__ . '/socket');
$server->query('CREATE DATABASE wordpress');
define('WP_INSTALLING', true);
require __DIR__ . '/config.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';
wp_install('Daily &amp; News', 'administrator', 'nobody@example.org', false, '', 'x');
update_option('timezone_string', 'Asia/Shanghai');
foreach (['editor', 'author'] as $role) {
    $id = wp_insert_user(['user_login' => $role, 'user_pass' => 'x', 'role' => $role]);
    $made = WP_Application_Passwords::create_new_application_password($id, ['name' => 'nbweb']);
    $passwords[$role] = WP_Application_Passwords::chunk_password($made[0]);
}
echo json_encode($passwords);
"""
# Runs each line's PHP as the administrator would, in one process, since each start costs 0.2 s.
CONSOLE = """<?php
require __DIR__ . '/config.php';
wp_set_current_user(1);
while ($line = fgets(STDIN)) {
    [$code, $given] = json_decode($line, true);
    wp_cache_flush();
    echo json_encode(eval($code)), "\\n";
}
"""


class WordPress:
    def __init__(self, folder, url, passwords, console):
        self.folder, self.url, self.passwords, self.console = folder, url, passwords, console

    def php(self, code, given=None):
        print(json.dumps([code, given]), file=self.console.stdin, flush=True)
        return json.loads(self.console.stdout.readline())

    def call(self, function, *arguments):
        return self.php(f"return {function}(...$given);", arguments)

    def plug_in(self, code=""):
        """PHP that every request runs, in place of the last."""
        (self.folder / "content/mu-plugins/test.php").write_text(f"<?php {code}")

    def empty(self):
        self.plug_in()
        self.php("""
            $wpdb->query('DELETE FROM wp_posts');
            $wpdb->query('DELETE FROM wp_term_relationships');
            $wpdb->query('DELETE FROM wp_terms WHERE term_id > 1');
            $wpdb->query('DELETE FROM wp_term_taxonomy WHERE term_id > 1');
            delete_option('category_children');
        """)

    def term(self, name, taxonomy="category", **more):
        return self.call("wp_insert_term", name, taxonomy, more)["term_id"]

    def post(self, title, content="", categories=(), tags=(), **more):
        post = {"post_title": title, "post_content": content, "post_status": "publish"}
        post |= {
            "post_category": categories,
            "tags_input": tags,
            "post_date": "2020-01-02 08:00:00",
        }
        return self.call("wp_insert_post", post | more)

    def edit(self, post_id, **changes):
        self.call("wp_update_post", {"ID": post_id} | changes)

    def terms_of(self, post_id, taxonomy="category"):
        return sorted(self.call("wp_get_post_terms", post_id, taxonomy, {"fields": "names"}))

    def export(self):
        """In a process of its own, since `export_wp` can run only once in each."""
        code = "require 'config.php'; require ABSPATH . 'wp-admin/includes/export.php';"
        return subprocess.check_output(["php", "-r", f"{code} @export_wp();"], cwd=self.folder)

    def fill(self, posts):
        """Many posts, each a title, a text and its terms' ids, straight into the tables."""
        self.php(
            """
            $wpdb->query('START TRANSACTION');
            foreach ($given as $n => [$title, $content, $terms]) {
                $date = gmdate('Y-m-d H:i:s', 1500000000 + 3600 * $n);
                $wpdb->insert('wp_posts', [
                    'post_title' => $title, 'post_content' => $content, 'post_author' => 1,
                    'post_date' => $date, 'post_date_gmt' => $date,
                    'post_modified' => $date, 'post_modified_gmt' => $date,
                ]);
                $id = $wpdb->insert_id;
                foreach ($terms as $term) {
                    $wpdb->query("INSERT INTO wp_term_relationships VALUES ($id, $term, 0)");
                }
            }
            $wpdb->query('COMMIT');
            """,
            posts,
        )


@contextmanager
def running_wordpress():
    with ExitStack() as stack:

        def start(*command, **streams):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = stack.enter_context(subprocess.Popen(command, text=True, **streams or quiet))
            stack.callback(process.kill)
            return process

        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for name in ("data", "content/mu-plugins", "content/themes"):
            (folder / name).mkdir(parents=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        url = f"http://127.0.0.1:{port}"
        (folder / "config.php").write_text(CONFIG % {"source": SOURCE, "url": url})
        (folder / "index.php").write_text("<?php require __DIR__ . '/config.php'; wp();")
        (folder / "install.php").write_text(INSTALL)
        (folder / "console.php").write_text(CONSOLE)
        start(
            *(MARIADB, "--no-defaults", "--skip-networking", "--skip-grant-tables"),
            *(
                f"--datadir={folder}/data",
                f"--socket={folder}/socket",
                f"--user={getpass.getuser()}",
            ),
            *("--innodb-flush-log-at-trx-commit=0", "--innodb-log-file-size=16M"),
        )
        fresh_plug_ins = ("-d", "opcache.blacklist_filename=" + str(folder / "uncached"))
        (folder / "uncached").write_text(str(folder / "content"))
        start("php", *fresh_plug_ins, "-S", f"127.0.0.1:{port}", "-t", folder)
        _wait_for(socket.AF_UNIX, str(folder / "socket"))
        _wait_for(socket.AF_INET, ("127.0.0.1", port))
        passwords = json.loads(subprocess.check_output(["php", folder / "install.php"]))
        console = start(
            "php", folder / "console.php", stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        yield WordPress(folder, url, passwords, console)


def _wait_for(family, address):
    for _ in range(1200):
        with socket.socket(family) as probe:
            if not probe.connect_ex(address):
                return
        time.sleep(0.05)
    raise TimeoutError(address)
