fn main() {
    abreast::web::ui::start();
}
